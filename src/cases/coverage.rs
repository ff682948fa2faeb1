//! The steps and branches that no case reaches.

use std::collections::HashSet;
use std::sync::Arc;

use crate::machine::{Event, Millis};
use crate::program::{Op, Program, Step};

/// A playbook's name, and a step's number and line.
type Place = (Arc<str>, Arc<str>, usize);

#[derive(Default)]
pub struct Coverage {
    steps: HashSet<Place>,
    verdicts: HashSet<(Place, bool)>,
}

impl Coverage {
    pub fn add(&mut self, events: &[(Millis, Event)]) {
        for (_, event) in events {
            match event {
                Event::StepStarted { playbook, step, line, .. } => {
                    _ = self.steps.insert((playbook.clone(), step.clone(), *line))
                }
                Event::Decided { playbook, step, line, holds, .. } => {
                    self.verdicts.insert(((playbook.clone(), step.clone(), *line), *holds));
                }
                _ => {}
            }
        }
    }

    /// Each step that the author wrote, with what is missing of it if anything is.
    pub fn steps<'p>(&self, program: &'p Program) -> Vec<(&'p Step, Option<&'static str>)> {
        let mut steps = Vec::new();
        for playbook in program.written().map(|id| &program[id]) {
            let branches = playbook.body.code.iter().filter(|instruction| matches!(instruction.op, Op::Branch { .. }));
            let branches: HashSet<usize> = branches.map(|instruction| instruction.step).collect();
            for (index, step) in playbook.body.steps.iter().enumerate().filter(|(_, step)| step.is_written()) {
                let place = (playbook.name.clone(), step.number.clone(), step.line);
                let lacks = |holds| branches.contains(&index) && !self.verdicts.contains(&(place.clone(), holds));
                let missing = [
                    (!self.steps.contains(&place), "never reached"),
                    (lacks(true), "never true"),
                    (lacks(false), "never false"),
                ];
                steps.push((step, missing.into_iter().find_map(|(is_so, what)| is_so.then_some(what))));
            }
        }
        steps
    }
}
