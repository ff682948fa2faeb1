//! One agent's variables: which exist, where each lives, and what each must hold.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::resolve::python;
use super::{CURRENT_MEETING, Expect, Place, SHARED_STATE, informal};
use crate::syntax::text::{unquoted, word};
use crate::syntax::{self, Diagnostic, Each, Header, Item, Keyword, Source, Span, Target, Type, Variable};

/// The variable that holds the failure which an `If` deals with.
pub const ERROR: &str = "error";

/// The variable that holds what the run was given on its standard input.
pub const STARTUP_MESSAGE: &str = "startup_message";

/// The variables that the runtime supplies to a program that names them.
pub const NOW: &str = "now";
pub const TODAY: &str = "today";
pub const RUN: &str = "run";
pub const MEMORY: &str = "memory";
/// These two are for a run that an event has started.
pub const EVENT: &str = "event";
pub const PERFORMER: &str = "performer";

/// How many words the name after an `@` may have.
pub const MAX_PERFORMER_WORDS: usize = 4;

#[derive(Default)]
pub struct Scope {
    /// In how many places the agent's text has each `$name`.
    mentions: BTreeMap<String, usize>,
    /// The `$names` that some step of the agent assigns.
    assigned: HashSet<String>,
    /// Parameters and loop variables of the playbook being read.
    bound: HashSet<String>,
    /// The names that it assigns without a `$`.
    bare: HashSet<String>,
    /// What the steps read so far can give a value.
    provided: HashSet<Place>,
    /// The variables that the runtime, a creator or a meeting may give the agent.
    given: HashSet<String>,
    /// The names that its Python code defines, but for its playbooks.
    pub python: HashSet<String>,
    declared_at: HashMap<Place, Span>,
    pub shared: BTreeMap<String, Expect>,
    pub local: BTreeMap<String, Expect>,
}

impl Scope {
    pub fn of(agent: &syntax::Agent, given: &BTreeSet<&str>, source: &Source) -> Self {
        let mut scope = Self::default();
        // What the code does with `agent.state.name` is unknown, so it may set it.
        let fences = agent.fences.iter().map(|fence| &source.text()[fence.start..fence.end]);
        scope.python = fences.clone().flat_map(python::defined).map(str::to_owned).collect();
        agent.playbooks.iter().for_each(|playbook| _ = scope.python.remove(&playbook.name));
        for name in fences.flat_map(|code| code.split("state.").skip(1).map(word)) {
            scope.mentions.insert(name.to_owned(), 2);
            scope.assigned.insert(name.to_owned());
            scope.provided.insert(Place { name: name.to_owned(), local: false });
        }
        scope.given = given.iter().map(|name| (*name).to_owned()).collect();
        scope.count(&agent.description);
        for playbook in &agent.playbooks {
            scope.count(&playbook.description);
            scope.count(&playbook.notes);
            Item::walk(&playbook.triggers, &mut |item| scope.count(&item.text));
            Item::walk(&playbook.steps, &mut |item| {
                scope.count(&item.text);
                let variables = targets(&item.text).into_iter().filter(|variable| !variable.bare);
                scope.assigned.extend(variables.map(|variable| variable.name));
            });
        }
        scope.provided.extend([Place::error(), Place { name: STARTUP_MESSAGE.to_owned(), local: false }]);
        scope
    }

    pub fn admit_memory(&mut self) {
        self.shared.insert(MEMORY.to_owned(), Expect::Declared(Type::Dict));
    }

    pub fn admit_meetings(&mut self) {
        self.given.extend([SHARED_STATE, CURRENT_MEETING].map(str::to_owned));
        self.shared.insert(SHARED_STATE.to_owned(), Expect::Declared(Type::Dict));
    }

    fn count(&mut self, text: &str) {
        for name in dollars(text).map(|(name, _)| name).collect::<BTreeSet<_>>() {
            *self.mentions.entry(name.to_owned()).or_default() += 1;
        }
    }

    /// Turns to the next playbook.
    pub fn enter(&mut self, playbook: &syntax::Playbook) {
        for name in self.bound.drain().chain(self.bare.drain()) {
            let place = Place { name, local: true };
            self.provided.remove(&place);
            self.declared_at.remove(&place);
        }
        self.bound.extend(playbook.parameters.iter().map(|parameter| parameter.name.clone()));
        Item::walk(&playbook.steps, &mut |item| {
            if let Some(Header { keyword: Keyword::ForEach(Some(variable)), .. }) =
                Header::parse(&Each::parse(unperformed(&item.text)).map_or(item.text.clone(), |each| each.line))
            {
                self.bound.insert(variable.name);
            }
            self.bare
                .extend(targets(&item.text).into_iter().filter(|variable| variable.bare).map(|variable| variable.name));
        });
        self.bare.extend(informal::names(playbook).into_iter().filter(|name| !self.mentions.contains_key(name)));
        self.provided.extend(self.bound.iter().map(|name| Place { name: name.clone(), local: true }));
    }

    pub fn place(&self, name: &str, bare: bool) -> Place {
        let local = self.bound.contains(name) || self.bare.contains(name) && (bare || !self.assigned.contains(name));
        Place { name: name.to_owned(), local }
    }

    /// Whether `name` is a variable even where it has no `$`, or stands in quoted text.
    pub fn knows(&self, name: &str) -> bool {
        self.bound.contains(name)
            || self.bare.contains(name)
            || self.mentions.contains_key(name)
            || self.given.contains(name)
            || [ERROR, STARTUP_MESSAGE].contains(&name)
    }

    pub fn is_assigned(&self, name: &str) -> bool {
        self.assigned.contains(name)
    }

    pub fn mentions(&self, name: &str) -> usize {
        self.mentions.get(name).copied().unwrap_or(0)
    }

    /// Notes that a step can give `place` a value, and says whether it is the first that can.
    pub fn provide(&mut self, place: &Place) -> bool {
        let is_given = !place.local && self.given.contains(&place.name);
        self.provided.insert(place.clone()) && !is_given
    }

    pub fn is_provided(&self, place: &Place) -> bool {
        self.provided.contains(place) || !place.local && self.given.contains(&place.name)
    }

    /// The variable that `name` is most likely a misspelling of.
    pub fn nearest(&self, name: &str) -> Option<String> {
        let names: BTreeSet<&str> = self.provided.iter().map(|place| place.name.as_str()).collect();
        syntax::name::nearest(name, names.into_iter().filter(|other| *other != name)).map(|near| format!("${near}"))
    }

    fn expects(&mut self, place: &Place) -> &mut BTreeMap<String, Expect> {
        if place.local { &mut self.local } else { &mut self.shared }
    }

    pub fn infer(&mut self, place: &Place, expect: Expect) {
        self.expects(place).entry(place.name.clone()).or_insert(expect);
    }

    /// Returns an error if `place` was declared as another type.
    pub fn declare(&mut self, place: &Place, of: Type, span: Span) -> Option<Diagnostic> {
        let first = *self.declared_at.entry(place.clone()).or_insert(span);
        match self.expects(place).insert(place.name.clone(), Expect::Declared(of)) {
            Some(Expect::Declared(other)) if other != of => Some(
                Diagnostic::error(format!("`${}` is declared as both {} and {}", place.name, other.name(), of.name()))
                    .at(span)
                    .related(first, "first declared here")
                    .hint("use one type, or two names"),
            ),
            _ => None,
        }
    }
}

/// `text` from the first word at which the step of an `@Agent` could assign or loop.
fn unperformed(text: &str) -> &str {
    let rests = text.match_indices(' ').take(MAX_PERFORMER_WORDS).map(|(offset, _)| &text[offset + 1..]);
    let mut rests = rests.take_while(|_| text.starts_with('@'));
    rests.find(|rest| Target::split(rest).is_some() || Header::parse(rest).is_some()).unwrap_or(text)
}

/// What a line assigns, itself or in a step that follows its condition.
fn targets(text: &str) -> Vec<Variable> {
    let text = unperformed(text);
    let header = Header::parse(text);
    let tails =
        header.iter().flat_map(|header| header.cuts().into_iter().map(|(_, tail)| tail).take(2).chain([header.clause]));
    tails.chain([text]).filter_map(Target::split).map(|(target, _)| target.variable).collect()
}

/// Each `$name` outside quotes, with the type that it declares.
pub fn dollars(text: &str) -> impl Iterator<Item = (&str, Option<Type>)> {
    unquoted(text).filter(|&(_, c, _)| c == '$').filter_map(|(offset, ..)| {
        let rest = &text[offset + 1..];
        let name = Some(word(rest)).filter(|name| name.starts_with(|c: char| !c.is_numeric()))?;
        Some((name, rest[name.len()..].strip_prefix(':').map(word).and_then(Type::named)))
    })
}

/// The name of each argument that a step or Python in `program` passes to `CreateAgent`.
pub fn given_at_creation(program: &str) -> BTreeSet<&str> {
    let calls = program.split("CreateAgent(").skip(1);
    let arguments = calls.flat_map(|call| {
        let commas = unquoted(call).scan(0_usize, |open, (offset, c, depth)| {
            (c != ')' || *open > 0).then_some((offset, c, std::mem::replace(open, depth)))
        });
        commas.filter(|&(_, c, depth)| c == ',' && depth == 0).map(|(offset, ..)| {
            let argument = call[offset + 1..].trim_start().trim_start_matches('$');
            let name = word(argument);
            if argument[name.len()..].trim_start().starts_with('=') { name } else { "name" }
        })
    });
    arguments.collect()
}

/// The `$variables` that more than one playbook of `agent` names.
pub fn common(agent: &syntax::Agent) -> BTreeSet<String> {
    let (mut first, mut common) = (HashMap::new(), BTreeSet::new());
    for (index, playbook) in agent.playbooks.iter().enumerate() {
        Item::walk(&playbook.steps, &mut |item| {
            for name in item.text.split('$').skip(1).map(word) {
                common.extend((*first.entry(name).or_insert(index) != index).then(|| name.to_owned()));
            }
        });
    }
    common
}
