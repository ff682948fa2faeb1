//! Which step can follow which, as read from the instructions.

use std::collections::BTreeSet;

use super::{Body, Fork, Instruction, Label, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    /// `None` is the playbook's end.
    pub to: Option<usize>,
    /// Empty, or when it is taken.
    pub when: &'static str,
}

impl Instruction {
    /// Whether it only joins steps up, and is no part of what one does.
    fn is_seam(&self) -> bool {
        !self.first
            && matches!(
                self.op,
                Op::Jump(_)
                    | Op::Evaluate { .. }
                    | Op::Collect
                    | Op::Leave { .. }
                    | Op::Recover { .. }
                    | Op::Join { .. }
            )
    }
}

impl Body {
    pub fn edges(&self) -> BTreeSet<Edge> {
        let own = self.code.iter().enumerate().filter(|(_, instruction)| !instruction.is_seam());
        let ways =
            own.flat_map(|(position, own)| self.ways(position).into_iter().map(|(to, when)| (own.step, to, when)));
        let edges = ways.map(|(from, to, when)| Edge { from, to: self.step_at(to), when });
        edges.filter(|edge| edge.to != Some(edge.from)).collect()
    }

    fn ways(&self, position: usize) -> Vec<(usize, &'static str)> {
        let (next, at, own) = (position + 1, |label: &Label| self.labels[label.0], &self.code[position]);
        let mut ways = match &own.op {
            Op::Return(_) | Op::Fail(_) | Op::Skip(_) | Op::End => vec![(self.code.len(), "")],
            Op::Back { to, .. } if !own.first && self.steps[own.step].is_routed => vec![(at(to), "fails")],
            Op::Jump(to) | Op::Back { to, .. } => vec![(at(to), "")],
            Op::Branch { wanted: true, otherwise, .. } => vec![(next, "yes"), (at(otherwise), "no")],
            Op::Branch { otherwise, .. } => vec![(next, "no"), (at(otherwise), "yes")],
            Op::Fork { fork: Fork::Block(starts), .. } => starts.iter().map(|start| (at(start), "")).collect(),
            Op::Next { done, .. } | Op::Attend { done } | Op::Fork { past: done, .. } => {
                vec![(next, ""), (at(done), "then")]
            }
            Op::Once { done: to, .. } | Op::UnlessHost(to) | Op::IfHeard(_, to) => vec![(next, ""), (at(to), "")],
            _ => vec![(next, "")],
        };
        let step = &self.steps[own.step];
        ways.extend(step.rescue.filter(|_| step.is_routed && own.first).map(|rescue| (at(&rescue), "fails")));
        ways
    }

    /// Where the steps go on after the innermost fork around `position`, if that is an `In parallel`.
    fn past_block(&self, position: usize) -> Option<usize> {
        let mut forks = self.code[..position].iter().rev().filter_map(|own| match &own.op {
            Op::Fork { fork, past } => Some((fork, self.labels[past.0])),
            _ => None,
        });
        forks
            .find(|(_, past)| *past > position)
            .filter(|(fork, _)| matches!(fork, Fork::Block(_)))
            .map(|(_, past)| past)
    }

    /// The steps that need approval.
    pub fn gated(&self) -> BTreeSet<usize> {
        self.code.iter().filter(|own| matches!(own.op, Op::Consent)).map(|own| own.step).collect()
    }

    fn step_at(&self, mut position: usize) -> Option<usize> {
        for _ in &self.code {
            let instruction = self.code.get(position)?;
            position = match instruction.op {
                _ if !instruction.is_seam() => return Some(instruction.step),
                Op::Jump(to) => self.labels[to.0],
                Op::Join { .. } => self.past_block(position).unwrap_or(position + 1),
                _ => position + 1,
            };
        }
        None
    }
}
