//! `check --explain`: how each step is read.

use crate::host::remark::{BOLD, DIM, JUDGED};
use crate::program::{
    Address, Duty, Fork, Instruction, Liberty, Named, On, Op, PlaybookId, Program, Role, Schedule, Sender, Step,
};
use crate::syntax::text::{count, printable};

pub fn explain(program: &Program) -> String {
    let mut lines = vec![format!("{DIM}{}{DIM:#}", printable(program.source.name()))];
    for agent in &program.agents {
        let remote = match (&agent.remote, agent.is_human) {
            (Some(remote), _) if remote.toolbox().is_some() => "  (built in)",
            (Some(_), _) => "  (MCP server: its tools are checked when the run starts)",
            (_, true) => "  (a person)",
            _ => "",
        };
        lines.push(format!("{BOLD}# {}{BOLD:#}{remote}", printable(&agent.name)));
        agent.playbooks.iter().for_each(|&playbook| add_playbook(&mut lines, program, playbook));
    }
    lines.join("\n") + "\n"
}

fn add_playbook(lines: &mut Vec<String>, program: &Program, id: PlaybookId) {
    let playbook = &program[id];
    let marks = [
        (playbook.starts, "  (starts the run)"),
        (playbook.public, "  (public)"),
        (playbook.meeting.is_some(), "  (meeting)"),
    ];
    let marks: String = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
    lines.push(format!("{BOLD}## {}{BOLD:#}{marks}", printable(&playbook.name)));
    for trigger in program[playbook.agent].triggers.iter().filter(|trigger| trigger.playbook == id) {
        let (line, kind) = (program.source.line(trigger.span), kind(trigger.is_judged()));
        lines.push(format!("{DIM}{line:>5}{DIM:#}  {kind}  Trigger: {}", printable(&trigger.text)));
    }
    for cue in playbook.charter.cues.iter().filter(|cue| !matches!(cue.on, On::Judged(_))) {
        let reading = match &cue.on {
            On::Schedule(Schedule::Cron { pattern, zone }) => format!("  {DIM}({pattern}, {zone}){DIM:#}"),
            _ => String::new(),
        };
        lines.push(format!("{:7}{}  Served: {}{reading}", "", kind(false), printable(&cue.text)));
    }
    let mut facts: Vec<Vec<String>> = vec![Vec::new(); playbook.body.steps.len()];
    for instruction in &playbook.body.code {
        let is_met = playbook.meeting.is_some() && !playbook.body.steps[instruction.step].is_for_user;
        facts[instruction.step].extend(facts_of(instruction, is_met, program));
    }
    for (Step { number, text, line, judgement, rescue, is_routed, .. }, mut facts) in
        playbook.body.steps.iter().zip(facts)
    {
        let kind = kind(judgement.as_deref() == Some(""));
        facts.extend(judgement.clone().filter(|reason| !reason.is_empty()));
        facts.extend(rescue.map(|_| {
            if *is_routed { "has a route for failure" } else { "the next step tests for its failure" }.to_owned()
        }));
        facts.dedup();
        let indent = "  ".repeat(number.matches('.').count());
        let margin = format!("\n{:14}{indent}", "");
        let facts = if facts.is_empty() {
            String::new()
        } else {
            format!("{margin}{DIM}↳ {}{DIM:#}", printable(&facts.join("; ")))
        };
        lines.push(format!("{DIM}{line:>5}{DIM:#}  {kind}  {indent}{}{facts}", printable(text).replace('\n', &margin)));
    }
}

fn kind(is_prose: bool) -> String {
    if is_prose { format!("{JUDGED}prose{JUDGED:#}") } else { "exact".to_owned() }
}

fn facts_of(instruction: &Instruction, is_met: bool, program: &Program) -> Vec<String> {
    let mut facts: Vec<String> =
        instruction.calls.iter().map(|callee| format!("calls {}", program.name_of(callee))).collect();
    match &instruction.op {
        Op::Tell { agent, .. } => facts.push(format!("writes to {}", program[*agent].name)),
        Op::Consult { agent, .. } => facts.push(format!("asks {}", program[*agent].name)),
        Op::Await(wanted) => facts.push(match wanted.from {
            Sender::User if wanted.paired => "takes the answer to the question above".to_owned(),
            Sender::User => "waits for the user".to_owned(),
            Sender::Agent(agent) | Sender::One(Address { agent, .. }) => format!("waits for {}", program[agent].name),
            Sender::Anyone if wanted.all && !instruction.first => return facts,
            Sender::Anyone if wanted.paired => "waits for what was asked above".to_owned(),
            Sender::Anyone => "waits for any message".to_owned(),
        }),
        Op::Fork { fork: Fork::Block(_) | Fork::Loop { .. }, .. } => facts.push("runs side by side".to_owned()),
        Op::Vigil(vigil) => {
            let every = jiff::SignedDuration::from_millis(vigil.every_ms as i64);
            let how = if vigil.uses_tools {
                "with tools"
            } else if vigil.is_judged {
                "against events"
            } else {
                "for events"
            };
            facts.push(format!("checks {how} every {every:#}, up to {}", count(vigil.checks, "time")));
        }
        Op::Consent => facts.push("needs approval".to_owned()),
        Op::Command { .. } => facts.push("runs a command".to_owned()),
        Op::Listen => facts.push("waits for words between passes".to_owned()),
        Op::UnlessHost(_) => facts.push("if it hosts, the model says when to stop".to_owned()),

        _ => {}
    }
    let Some(prose) = instruction.op.prose() else { return facts };
    let mut add = |fact: &str| facts.push(fact.to_owned());
    match (&instruction.op, prose.duty) {
        (Op::Branch { .. }, _) => add("the model says whether it holds"),
        (Op::Enter(_), _) => add("the model lists the items"),
        (_, Some(Duty::Say)) if is_met => add("must speak to the meeting"),
        (_, Some(Duty::Say)) => add("must tell the user"),
        (_, Some(Duty::Ask)) => add("must ask the user"),
        (_, Some(Duty::Return)) => add("must return"),
        (_, Some(Duty::Leave)) => add("must stop"),
        _ => {}
    }
    for named in &prose.names {
        let name = match named {
            Named::Agent(agent) => program[*agent].name.to_string(),
            Named::Callee(callee) => program.name_of(callee),
        };
        add(&format!("{} call {name}", if prose.uses.contains(named) { "must" } else { "may" }));
    }
    for mention in prose.variables.iter().filter(|mention| matches!(mention.role, Role::Assigned | Role::Introduced)) {
        add(&format!("sets ${}", mention.place.name));
    }
    for liberty in &prose.liberties {
        match liberty {
            Liberty::Return if prose.duty != Some(Duty::Return) => add("may return"),
            Liberty::Break(_) => add("may leave the loop"),
            Liberty::Tolerate => add("may finish though a call fails"),
            Liberty::Skip => add("may be passed over, with a reason"),
            Liberty::End => add("may end the program"),
            _ => {}
        }
    }
    if prose.deferred {
        add("a later step collects the answer");
    }
    facts
}
