//! Definitions of functions and values, which are alike at the top level and in a `let`.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::scope::{Meaning, Site, defined_twice, old_boolean, suggest};
use super::{
    Availability, Binder, Builtin, Clause, Definition, DefinitionKind, PatternKind, Reference, Resolver, Symbol, Timing,
};
use crate::cspm::syntax::{self, Block, Declaration, DeclarationKind, Name, Written};
use crate::process::SymbolKind;
use crate::source::{Diagnostic, Result, Sources, Span, deeper};

/// All the clauses of one function, or any other single declaration.
pub(super) struct Group(Vec<Rc<Declaration>>);

impl Group {
    pub fn first(&self) -> &Rc<Declaration> {
        &self.0[0]
    }

    pub fn span(&self) -> Span {
        let first = self.first().span;
        self.0.iter().map(|each| each.span).filter(|span| span.file == first.file).fold(first, Span::to)
    }

    fn clauses(&self) -> impl Iterator<Item = &syntax::Clause<Written>> {
        self.0.iter().filter_map(|declaration| match &declaration.kind {
            DeclarationKind::Clause { clause, .. } => Some(clause),
            _ => None,
        })
    }
}

/// Gathers the clauses of each function. They must be in one file, apart from those typed at the prompt.
pub(super) fn group(block: &Block, sources: &Sources) -> Vec<Group> {
    let is_typed = |span: Span| sources.file(span.file).path.is_none();
    let (mut groups, mut functions) = (Vec::<Group>::new(), FxHashMap::default());
    for declaration in block {
        if let DeclarationKind::Clause { name, .. } = &declaration.kind
            && let position = *functions.entry(&name.text).or_insert(groups.len())
            && let Some(group) = groups.get_mut(position)
            && let (first, this) = (group.first().span, declaration.span)
            && (first.file == this.file || is_typed(first) || is_typed(this))
        {
            group.0.push(declaration.clone());
        } else {
            groups.push(Group(vec![declaration.clone()]));
        }
    }
    groups
}

pub(super) fn declarable_builtin(name: &Name) -> Result<Reference> {
    let declarable = || Builtin::ALL.iter().filter(|builtin| builtin.availability() == Availability::Declared);
    match declarable().find(|builtin| builtin.name() == &*name.text) {
        Some(&builtin) => Ok(Reference::Builtin(builtin)),
        None => {
            let message = format!("`{}` is not a transparent or external function that is supported", name.text);
            let help = suggest(&name.text, declarable().map(|builtin| builtin.name()));
            Err(Diagnostic { help, ..Diagnostic::error(message).at(name.span) }.into())
        }
    }
}

/// The function of a `Timed` section is defined under a name that nothing can refer to.
pub(super) fn duration_name(function: &syntax::Expr<Written>) -> Name {
    Name { span: function.span, text: "Timed(…)".into() }
}

/// The symbols that a block has given to the names that it defines.
pub(super) type Defined<'d> = &'d dyn Fn(&Resolver, &Name) -> Option<Symbol>;

impl Resolver {
    /// The names that the left side of `pattern = …` defines. A lone name is never taken for a constructor.
    pub(super) fn defined_by<'p>(&self, pattern: &'p syntax::Pattern<Written>, site: Site) -> Vec<&'p Name> {
        let mut names = pattern.names();
        if !matches!(pattern.kind, syntax::PatternKind::Name(_)) {
            names.retain(|name| {
                let meaning = self.declared(&name.text, site).map(|entry| entry.meaning);
                let is_constructor = matches!(meaning, Some(Meaning::Value(Reference::Constructor(_))));
                let is_constant = is_constructor || name.text.contains("::") || old_boolean(&name.text).is_some();
                !is_constant || self.locals.get(&name.text).is_some()
            });
        }
        names
    }

    /// Translates a group whose names already have symbols. Only definitions give a result.
    pub(super) fn definition(&mut self, group: &Group, defined: Defined) -> Result<Option<Rc<Definition>>> {
        let span = group.span();
        match &group.first().kind {
            DeclarationKind::Clause { name, .. } => {
                let symbol = defined(self, name).expect("the function has been declared");
                for clause in &group.0[1..] {
                    self.occurs(name.span, clause.defined_names()[0].span, true);
                }
                self.with_free(span, |resolver| resolver.function(symbol, name, group)).map(Some)
            }
            DeclarationKind::Binding { pattern, body } => {
                let left = self.left_side(pattern, defined)?;
                self.binding(span, left, body).map(Some)
            }
            DeclarationKind::Annotation { names, scheme } => {
                let mentioned_before = self.mentioned.len();
                let annotation = Rc::new(self.annotation(scheme)?);
                for name in names {
                    let Some(symbol) = defined(self, name) else {
                        // The parser has reported a name that is not defined at all.
                        if self.locals.get(&name.text).is_none() && self.declared(&name.text, self.site).is_none() {
                            continue;
                        }
                        let message = format!("`{}` cannot be given a type annotation", name.text);
                        return Err(Diagnostic::error(message).at(name.span).into());
                    };
                    self.used_at(symbol, name);
                    let info = &mut self.symbols[symbol.index()];
                    info.annotation = Some(annotation.clone());
                    info.mentions.extend(&self.mentioned[mentioned_before..]);
                }
                Ok(None)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn left_side(&mut self, pattern: &syntax::Pattern<Written>, defined: Defined) -> Result<super::Pattern> {
        self.pattern_with(pattern, &mut |resolver, name| {
            // The block may define the same name otherwise, as a channel.
            let own = defined(resolver, name).filter(|symbol| resolver.symbols[symbol.index()].span == name.span);
            match own {
                Some(symbol) => Ok(PatternKind::Name(Binder::Variable(symbol))),
                None => resolver.constant(name)?.ok_or_else(|| resolver.undefined(name, resolver.site).into()),
            }
        })
    }

    pub(super) fn binding(
        &mut self,
        span: Span,
        left: super::Pattern,
        body: &syntax::Expr<Written>,
    ) -> Result<Rc<Definition>> {
        self.with_free(span, |resolver| {
            let body = resolver.expression(body)?;
            Ok(match left.kind {
                PatternKind::Name(Binder::Variable(name)) => DefinitionKind::Value { name, body },
                _ => DefinitionKind::Pattern { variables: left.variables(), pattern: left, body },
            })
        })
    }

    pub(super) fn duration(&mut self, name: Symbol, function: &syntax::Expr<Written>) -> Result<Rc<Definition>> {
        self.with_free(function.span, |resolver| {
            Ok(DefinitionKind::Value { name, body: resolver.expression(function)? })
        })
    }

    fn with_free(
        &mut self,
        span: Span,
        build: impl FnOnce(&mut Self) -> Result<DefinitionKind>,
    ) -> Result<Rc<Definition>> {
        let (kind, free) = self.scoped(build)?;
        Ok(Rc::new(Definition { span, kind, free, names_process: Default::default() }))
    }

    fn function(&mut self, symbol: Symbol, name: &Name, group: &Group) -> Result<DefinitionKind> {
        let clauses: Vec<Clause> = group.clauses().map(|clause| self.clause(clause)).try_collect()?;
        let shape = |clause: &Clause| clause.parameters.iter().map(Vec::len).collect_vec();
        if let Some(odd) = clauses.iter().find(|clause| shape(clause) != shape(&clauses[0])) {
            let message = format!("the clauses of `{}` have different numbers of parameters", name.text);
            return Err(Diagnostic::error(message).at(head(odd)).related(head(&clauses[0]), "the first clause").into());
        }
        if let Some((general, unreachable)) =
            clauses.iter().tuple_windows().find(|(clause, _)| clause.matches_anything())
        {
            let texts = general.parameters.iter().flatten().map(|parameter| self.sources.text(parameter.span));
            // A constructor that has been lost to an error looks like a variable.
            if let Some(earlier) = texts.clone().find_map(|text| self.excuse(&text)) {
                return Err(earlier.into());
            }
            let warning = Diagnostic::warning(format!("this clause of `{}` is never used", name.text))
                .at(head(unreachable))
                .related(head(general), "this one comes first, and matches any arguments");
            let mut help = texts.filter(|text| self.declared(text, self.site).is_some()).map(|text| {
                format!("in a pattern, `{text}` is a new variable: to test for the constant, use `if` and `==`")
            });
            let warning = Diagnostic { help: help.next_back(), ..warning };
            self.warnings.insert(unreachable.span, warning);
        }
        Ok(DefinitionKind::Function { name: symbol, clauses })
    }

    fn clause(&mut self, clause: &syntax::Clause<Written>) -> Result<Clause> {
        let (depth, first) = (self.locals.depth(), self.next_symbol());
        let parameters = clause.parameters.iter().map(|group| self.patterns(group, first)).try_collect()?;
        let body = self.expression(&clause.body)?;
        self.locals.unwind(depth);
        Ok(Clause { span: clause.span, parameters, body })
    }

    /// Brings the definitions of a `let` into scope, and translates them.
    pub(super) fn local_definitions(&mut self, block: &Block) -> Result<Vec<Rc<Definition>>> {
        let first = self.next_symbol();
        self.declare_locals(block, first)?;
        let mut definitions = Vec::new();
        self.translate_locals(block, &mut definitions)?;
        Ok(definitions)
    }

    fn declare_locals(&mut self, block: &Block, first: Symbol) -> Result<()> {
        for group in group(block, &self.sources) {
            let names = match &group.first().kind {
                DeclarationKind::Clause { name, .. } => vec![name],
                DeclarationKind::Binding { pattern, .. } => self.defined_by(pattern, self.site),
                DeclarationKind::Builtins(names) => {
                    for name in names {
                        self.locals.bind(name, declarable_builtin(name)?);
                    }
                    continue;
                }
                DeclarationKind::Timed { body, .. } => {
                    deeper(|| self.declare_locals(body, first))?;
                    continue;
                }
                _ => continue,
            };
            for name in names {
                if let Some(earlier) = self.bound_since(first, name) {
                    return Err(defined_twice(name, earlier).into());
                }
                let symbol = self.new_symbol(name, Some(SymbolKind::Variable), group.span());
                self.locals.bind(name, Reference::Local(symbol));
            }
        }
        Ok(())
    }

    fn translate_locals(&mut self, block: &Block, definitions: &mut Vec<Rc<Definition>>) -> Result<()> {
        let defined = |resolver: &Resolver, name: &Name| resolver.locals.get(&name.text).and_then(Reference::symbol);
        for group in group(block, &self.sources) {
            let DeclarationKind::Timed { duration: function, body } = &group.first().kind else {
                definitions.extend(self.definition(&group, &defined)?);
                continue;
            };
            let mut duration = None;
            if let Some(function) = function {
                let symbol = self.new_symbol(&duration_name(function), None, function.span);
                definitions.push(self.duration(symbol, function)?);
                duration = Some(Reference::Local(symbol));
            }
            let timing = Timing { tock: self.tock(group.span(), self.site)?, duration };
            self.mentioned.push(timing.tock);
            let outer = self.timing.replace(timing);
            deeper(|| self.translate_locals(body, definitions))?;
            self.timing = outer;
        }
        Ok(())
    }

    /// The event by which a `Timed` section marks time.
    pub(super) fn tock(&mut self, section: Span, site: Site) -> Result<Symbol> {
        let keyword = Span { end: section.start + "Timed".len() as u32, ..section };
        match self.declared("tock", site).map(|entry| entry.meaning) {
            Some(Meaning::Value(Reference::Constructor(tock))) => Ok(tock),
            _ => {
                let missing = Diagnostic::error("a `Timed` section needs the event `tock`").at(keyword);
                let error = self.excuse("tock").unwrap_or(missing.help("declare it with `channel tock`"));
                self.stand_in(&Name { span: keyword, text: "tock".into() }, error.into())
            }
        }
    }
}

/// The text of a clause before its body.
fn head(clause: &Clause) -> Span {
    let last = clause.parameters.iter().flatten().last();
    Span { end: last.map_or(clause.span.start, |parameter| parameter.span.end) + 1, ..clause.span }
}
