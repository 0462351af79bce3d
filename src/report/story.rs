//! A run as two tables: its steps with who takes part in each, and where every component stands at the end.

use itertools::Itertools;

use super::{shorten, some_of, table};
use crate::api::{EventKind, Scene, Standing, Story};
use crate::report::markup::{Tone, Toned};
use crate::source::Location;

/// What remains of a component is cut to this many columns.
const REMAINS_COLUMNS: usize = 72;

/// Both tables, each under its heading. One that would say nothing new is left out.
pub fn tables(story: &Story) -> String {
    let tables = [("Step by step:", steps(story)), ("At the end:", standing(story))];
    tables
        .iter()
        .filter(|(_, table)| !table.is_empty())
        .map(|(heading, table)| format!("  {heading}\n{table}"))
        .join("")
}

/// The steps, one a line; empty if they would only repeat the trace.
fn steps(story: &Story) -> String {
    let has_company = story.actors.len() > 1;
    let is_plain = |scene: &Scene| {
        (!scene.hidden || scene.kind == EventKind::Internal) && scene.note.is_none() && scene.at.is_none()
    };
    if !has_company && story.steps.iter().all(is_plain) {
        return String::new();
    }
    let mut visible = 0;
    let rows = story.steps.iter().enumerate().map(|(index, scene)| {
        visible += usize::from(!scene.hidden);
        let number = if scene.hidden { String::new() } else { visible.to_string() };
        let bracket = match story.loop_from {
            Some(first) if index == first && index + 1 == story.steps.len() => "↻",
            Some(first) if index == first => "┌",
            Some(_) if index + 1 == story.steps.len() => "└",
            Some(first) if index > first => "│",
            _ => "",
        };
        // A hidden event stands in parentheses, so that it shows without colour too.
        let event = if scene.hidden { format!("({})", scene.event) } else { scene.event.clone() };
        let names = scene.by.iter().filter(|_| has_company).map(|by| shorten(&by.name, REMAINS_COLUMNS)).collect_vec();
        let actors = if names.is_empty() { String::new() } else { some_of(&names) };
        let cells =
            [number, bracket.to_owned(), event, actors, scene.at.iter().map(Location::briefly).join(""), remark(scene)];
        cells.map(|cell| if scene.hidden { cell.faint() } else { cell.to_string() })
    });
    table(rows.collect(), "    ")
}

fn remark(scene: &Scene) -> String {
    let usual = match scene.kind {
        _ if !scene.hidden => "",
        EventKind::Internal => "an internal step",
        EventKind::Termination => "a part terminates",
        EventKind::Ordinary => "hidden",
    };
    scene.note.clone().unwrap_or_else(|| usual.to_owned())
}

/// Each component with what it is ready for and what remains of it; empty for a process that is all of a piece.
pub fn standing(story: &Story) -> String {
    if matches!(&story.components[..], [only] if !only.is_part || only.at.is_none()) {
        return String::new();
    }
    let rows = story.components.iter().map(|standing| -> [String; 3] {
        let remains = shorten(&standing.state, REMAINS_COLUMNS);
        let (doing, detail) = match standing {
            Standing { terminated: true, .. } => ("has terminated".to_owned(), String::new()),
            Standing { is_part: true, at: Some(line), .. } => (standing.state.clone(), line.briefly()),
            Standing { offers, .. } if offers.is_empty() => (format!("is {remains}"), String::new()),
            Standing { offers, .. } => (format!("offers {}", some_of(offers)), format!("as {remains}")),
        };
        [shorten(&standing.name, REMAINS_COLUMNS).toned(Tone::Name), doing.to_string(), detail.faint()]
    });
    table(rows.collect(), "    ")
}
