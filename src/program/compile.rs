//! From a file's text to a [`Program`], with all of its diagnostics.

use std::collections::{BTreeMap, BTreeSet};

use super::directory::Directory;
use super::lower::{Lowering, Read};
use super::metadata::{allowed, find, flag, model, stands_by};
use super::parameter::parameters;
use super::resolve::python;
use super::scope::{Scope, common, given_at_creation};
use super::trigger::Sort;
use super::{
    Agent, AgentId, Body, Builtin, Callee, Charter, EVENT, Expect, Instruction, MEMORY, Meeting, NOW, Op, PERFORMER,
    Parameter, Playbook, PlaybookId, Program, RUN, Remote, STARTUP_MESSAGE, Sender, TODAY, TOPIC, Tool, Toolbox,
    Trigger, builtin, is_person, one_or_more, unsupported,
};
use crate::syntax::{self, Diagnostic, Diagnostics, Source, name};

/// The tools of the remote agents whose servers have been asked. Calls of any other remote
/// agent's tools are taken on trust.
pub type Catalog = BTreeMap<AgentId, Vec<Tool>>;

/// The program may run only if there is no error.
pub fn compile(source: Source, catalog: &Catalog) -> (Program, Diagnostics) {
    let mut diagnostics = Diagnostics::default();
    let mut document = syntax::parse(&source, &mut diagnostics);
    let allow = allowed(&document.metadata, &mut diagnostics);
    let takes_input = document.agents.iter().any(mentions_startup_message);
    let mut program = Program {
        source,
        agents: Vec::new(),
        playbooks: Vec::new(),
        allow,
        model: model(&document.metadata, &mut diagnostics),
        has_code: false,
        has_meetings: false,
        takes_input,
        headings: BTreeMap::new(),
    };
    for agent in &mut document.agents {
        unsupported::check(agent, &mut diagnostics);
        declare(&mut program, agent, catalog, &mut diagnostics);
    }
    program.has_meetings = program.playbooks.iter().any(|playbook| playbook.meeting.is_some());
    program.playbooks.extend(builtin::playbooks());
    let own = program.agent_ids().filter_map(|agent| Some((agent, program.toolbox(agent)?.tools())));
    let catalog = catalog.clone().into_iter().chain(own).collect();
    let directory = Directory::new(&program, &catalog, &mut diagnostics);
    let (agents, mut given) = (program.agent_ids().zip(&document.agents), given_at_creation(program.source.text()));
    given.extend([NOW, TODAY, RUN, MEMORY].into_iter().filter(|name| program.mentions(name)));
    given.extend(program.expects_event().then_some(EVENT));
    given.extend(program.playbooks.iter().any(|own| own.charter.performs_as.is_some()).then_some(PERFORMER));
    let lowered: Vec<_> = agents.map(|(id, agent)| lower(id, agent, &given, &directory, &mut diagnostics)).collect();
    let mut playbooks = program.playbooks.iter_mut();
    for (agent, Lowered { bodies, expects, triggers, python_names }) in program.agents.iter_mut().zip(lowered) {
        (agent.expects, agent.triggers, agent.python_names) = (expects, triggers, python_names);
        for (body, playbook) in bodies.into_iter().zip(&mut playbooks) {
            playbook.body = body;
        }
    }
    for id in program.agent_ids() {
        program.agents[id.0].keeps_mail = keeps_mail(&program, id);
    }
    let is_code = |instruction: &Instruction| matches!(instruction.op, Op::Command { .. } | Op::Python);
    let has_code = program.written().any(|playbook| program[playbook].body.code.iter().any(is_code));
    program.has_code = has_code;
    (program, diagnostics)
}

fn keeps_mail(program: &Program, id: AgentId) -> bool {
    let (agent, builtin) = (&program[id], program.callee_of(Builtin::WaitForMessage));
    let playbooks = agent.playbooks.iter().map(|&playbook| &program[playbook]);
    let mut code = playbooks.filter(|playbook| playbook.meeting.is_none()).flat_map(|playbook| &playbook.body.code);
    code.any(|Instruction { op, calls, .. }| {
        matches!(op, Op::Await(wanted) if !wanted.paired && wanted.from != Sender::User) || calls.contains(&builtin)
    }) || agent.fences.iter().any(|fence| program.source.text()[fence.start..fence.end].contains("WaitForMessage("))
}

fn mentions_startup_message(agent: &syntax::Agent) -> bool {
    let mut texts = vec![&agent.description];
    for playbook in agent.playbooks.iter().filter(|playbook| !playbook.is_verbatim) {
        texts.extend([&playbook.description, &playbook.notes]);
        syntax::Item::walk(&playbook.steps, &mut |item| texts.push(&item.text));
    }
    texts.iter().any(|text| text.contains(&format!("${STARTUP_MESSAGE}")))
}

/// Adds the agent and its playbooks, without their bodies: first its own, then the implicit ones.
fn declare(program: &mut Program, agent: &mut syntax::Agent, catalog: &Catalog, diagnostics: &mut Diagnostics) {
    let id = AgentId(program.agents.len());
    let mut add = |playbook: &mut syntax::Playbook| {
        program.playbooks.push(signature(id, playbook, diagnostics));
        PlaybookId(program.playbooks.len() - 1)
    };
    let playbooks = agent.playbooks.iter_mut().map(&mut add).collect();
    let [answer, listen, join, evaluate] = ["(answer)", "(listen)", "(join)", "(placeholder)"]
        .map(|name| add(&mut syntax::Playbook { name: name.to_owned(), span: agent.span, ..Default::default() }));
    let required = |name: &str| Parameter { name: name.to_owned(), ..Parameter::default() };
    program.playbooks[join.0].parameters = vec![required(TOPIC)];
    program.playbooks[evaluate.0].parameters = python::PARAMETERS.map(required).into();
    let remote = find(&agent.metadata, "remote")
        .and_then(|entry| Remote::read(&entry.value).map_err(|error| diagnostics.push(error.at(entry.span))).ok());
    if let Some(playbook) = agent.playbooks.first().filter(|_| remote.is_some() || agent.is_human) {
        let sort = if agent.is_human { "a person" } else { "a remote agent" };
        let error = Diagnostic::error(format!("{sort} cannot have playbooks of its own")).at(playbook.span);
        diagnostics.push(error.hint("put an `# Agent` heading above this playbook"));
    }
    // `# User:Human` is the user that every program has.
    if !(agent.is_human && is_person(&agent.name)) {
        program.headings.entry(name::agent_key(&agent.name)).or_insert(id);
    }
    program.agents.push(Agent {
        known_as: find(&agent.metadata, "known_as")
            .and_then(|entry| one_or_more(&entry.value).ok())
            .unwrap_or_default(),
        is_human: agent.is_human,
        stands_by: stands_by(&agent.metadata, diagnostics),
        model: model(&agent.metadata, diagnostics),
        keeps_mail: false,
        common: common(agent),
        name: agent.name.as_str().into(),
        span: agent.span,
        description: agent.description.clone(),
        playbooks,
        answer,
        listen,
        join,
        evaluate,
        tools: remote
            .as_ref()
            .and_then(Remote::toolbox)
            .map(Toolbox::tools)
            .or(catalog.get(&id).cloned())
            .unwrap_or_default(),
        remote,
        triggers: Vec::new(),
        fences: agent.fences.clone(),
        python_names: BTreeMap::new(),
        expects: BTreeMap::new(),
    });
}

fn signature(agent: AgentId, playbook: &mut syntax::Playbook, diagnostics: &mut Diagnostics) -> Playbook {
    let meeting = flag(&playbook.metadata, "meeting", diagnostics).then(|| Meeting::declare(playbook));
    let is_start = |item: &&syntax::Item| Sort::read(&item.text) == Sort::Start;
    let purposes: Vec<String> =
        playbook.triggers.iter().filter(|item| !is_start(item)).map(|item| item.text.clone()).collect();
    let starts = purposes.len() < playbook.triggers.len();
    Playbook {
        agent,
        name: playbook.name.as_str().into(),
        span: playbook.span,
        parameters: parameters(playbook, diagnostics),
        description: playbook.description.clone(),
        purposes,
        notes: playbook.notes.clone(),
        public: flag(&playbook.metadata, "public", diagnostics),
        starts,
        cli_entry: flag(&playbook.metadata, "cli_entry", diagnostics),
        is_verbatim: playbook.is_verbatim,
        charter: Charter::read(playbook, diagnostics),
        builtin: None,
        model: model(&playbook.metadata, diagnostics),
        meeting,
        body: Body::default(),
    }
}

/// What is known of an agent only once every agent has been declared.
struct Lowered {
    /// In the order of [`declare`].
    bodies: Vec<Body>,
    expects: BTreeMap<String, Expect>,
    triggers: Vec<Trigger>,
    python_names: BTreeMap<String, Callee>,
}

fn lower(
    id: AgentId,
    agent: &syntax::Agent,
    given: &BTreeSet<&str>,
    directory: &Directory,
    diagnostics: &mut Diagnostics,
) -> Lowered {
    let mut scope = Scope::of(agent, given, &directory.program.source);
    if given.contains(MEMORY) {
        scope.admit_memory();
    }
    if directory.program.has_meetings {
        scope.admit_meetings();
    }
    let lowered: Vec<_> = directory.program[id]
        .playbooks
        .iter()
        .zip(&agent.playbooks)
        .map(|(&own, playbook)| {
            directory.program.check_attendees(own, playbook, diagnostics);
            Lowering::new(directory, &mut scope, id, diagnostics).playbook(own, playbook)
        })
        .collect();
    let mut bodies = Vec::new();
    for ((mut body, reads), playbook) in lowered.into_iter().zip(&agent.playbooks) {
        if !reads.is_empty() {
            scope.enter(playbook);
        }
        // Python may set any of the agent's variables.
        let is_unset = |read: &&Read| read.place.local || agent.fences.is_empty() && !scope.is_provided(&read.place);
        for read in reads.iter().filter(is_unset) {
            unprovided(read, &mut body, &scope, &directory.program.source, diagnostics);
        }
        bodies.push(body);
    }
    bodies.push(Lowering::new(directory, &mut scope, id, diagnostics).answer(agent.span));
    bodies.push(Lowering::new(directory, &mut scope, id, diagnostics).listen(agent.span));
    bodies.push(Lowering::new(directory, &mut scope, id, diagnostics).join(agent.span));
    bodies.push(Lowering::new(directory, &mut scope, id, diagnostics).evaluate(agent.span));
    scope.enter(&syntax::Playbook::default());
    let mut lowering = Lowering::new(directory, &mut scope, id, diagnostics);
    let written = directory.program[id].playbooks.iter().zip(&agent.playbooks);
    let items = written.flat_map(|(&id, playbook)| playbook.triggers.iter().map(move |item| (id, item)));
    let triggers = items.filter_map(|(id, item)| lowering.trigger(id, item)).collect();
    let python_names = if agent.fences.is_empty() { BTreeMap::new() } else { directory.python_names(id) };
    Lowered { bodies, expects: scope.shared, triggers, python_names }
}

/// Deals with an exact step that reads a variable which no step sets.
fn unprovided(read: &Read, body: &mut Body, scope: &Scope, source: &Source, diagnostics: &mut Diagnostics) {
    let (name, step) = (&read.place.name, &mut body.steps[read.step]);
    let span = source.narrow(step.span, &format!("${name}"));
    let near = if diagnostics.is_full() { None } else { scope.nearest(name) };
    if read.in_call && scope.mentions(name) <= 1 {
        let error = Diagnostic::error(format!("no variable named `${name}`")).at(span);
        diagnostics.push(error.hint("set it in an earlier step").suggest(near));
    } else if near.is_some() {
        let warning = Diagnostic::warning(format!("no step sets `${name}`, so the model will be asked for it"));
        diagnostics.push(warning.at(span).suggest(near));
    }
    step.judgement.get_or_insert_with(|| format!("no step sets `${name}`, so the model supplies it"));
}
