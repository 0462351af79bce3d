//! The half of a packed net that needs the firing rule, and so stays on one thread.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::counted::Counted;
use super::packing::Packing;
use super::system::System;
use super::tabled::Tabled;
use crate::net::firing::{FiringRule, Marking};
use crate::net::symmetry::Symmetry;
use crate::source::{Limit, Result};
use crate::space::packed::{Demand, Layout};

/// Every exploration of one net shares the numbers of its tokens and events, and its unfolding.
pub type SharedRule = Rc<RefCell<FiringRule>>;

const FLAG: Demand = Demand { values: 2, growing: false };

pub struct PackedNet {
    pub rule: SharedRule,
    pub system: System,
    /// Whether the packing's demands may have grown since the last layout.
    is_cramped: bool,
}

impl PackedNet {
    pub fn new(shared: SharedRule) -> Result<PackedNet> {
        let mut rule = shared.borrow_mut();
        let mut packing: Box<dyn Packing> = match rule.unfolding()? {
            Some(unfolding) => Box::new(Counted::new(unfolding)),
            None => Box::new(Tabled::new(rule.net())),
        };
        let initial = packing.values(&rule.initial()?);
        let layout = Layout::new(&[packing.demands(), vec![FLAG, Demand::NOTHING]].concat());
        packing.lay_out(&layout);
        let budget = rule.budget().clone();
        drop(rule);
        let system = System {
            packing,
            layout,
            initial,
            events: Vec::new(),
            has_internal_steps: true,
            stubborn: None,
            goal: None,
            budget,
        };
        Ok(PackedNet { rule: shared, system, is_cramped: false })
    }

    /// Call [`PackedNet::fit`] before asking for the state's moves, even if this fails.
    pub fn learn(&mut self, state: &[u64], doubt: Option<&mut Option<Limit>>) -> Result<()> {
        self.is_cramped = true;
        self.system.packing.learn(&mut self.rule.borrow_mut(), state, doubt)
    }

    /// Call [`PackedNet::fit`] before packing them.
    pub fn values(&mut self, marking: &Marking) -> Vec<u32> {
        self.is_cramped = true;
        self.system.packing.values(marking)
    }

    /// Call [`PackedNet::fit`] before asking for any moves.
    pub fn use_symmetry(&mut self) -> Result<Option<Arc<Symmetry>>> {
        self.is_cramped = true;
        self.system.packing.use_symmetry(&mut self.rule.borrow_mut())
    }

    /// Lets the packing work in another layout for a while. Call [`PackedNet::fit`] afterwards.
    pub fn laid_out<T>(&mut self, layout: &Layout, work: impl FnOnce(&mut PackedNet) -> T) -> T {
        self.system.packing.lay_out(layout);
        let result = work(self);
        self.system.packing.lay_out(&self.system.layout);
        self.is_cramped = true;
        result
    }

    /// Whether the layout holds every value that has a number.
    pub fn has_room(&self) -> bool {
        let System { packing, layout, .. } = &self.system;
        layout.fields().iter().zip(packing.demands()).all(|(field, demand)| field.holds(demand.values))
    }

    /// If the layout had to change, returns the old one.
    pub fn fit(&mut self, observer: Demand) -> Option<Layout> {
        let has_room = !std::mem::take(&mut self.is_cramped) || self.has_room();
        let System { packing, layout, .. } = &mut self.system;
        if has_room && layout.observer().holds(observer.values) {
            return None;
        }
        let old = std::mem::replace(layout, Layout::new(&[packing.demands(), vec![FLAG, observer]].concat()));
        packing.lay_out(layout);
        Some(old)
    }
}
