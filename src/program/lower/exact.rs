//! Steps that the runtime does by itself.

use super::{Loop, Lowering};
use crate::program::directory::{Directory, Lookup};
use crate::program::resolve::Resolver;
use crate::program::scope::Scope;
use crate::program::wording::{Creation, is_manner};
use crate::program::{AgentId, Builtin, Call, Expect, Op, Term, Value};
use crate::syntax::text::strip_any;
use crate::syntax::{Access, Back, Diagnostic, Expr, Form, Header, Operator, Target};

impl Lowering<'_> {
    /// Emits `text` if all of it is exact.
    pub(super) fn exact(&mut self, text: &str) -> bool {
        let (target, text) = split(text);
        let Some(form) = self
            .exact_form(text, target.is_some())
            .or_else(|| self.yielded().and_then(|_| self.exact_form(text, true)))
        else {
            self.warn_of_near_call(text);
            return self.creation(text, target.as_ref());
        };
        let target = if let Form::Update { variable, .. } = &form {
            Some(Target { variable: variable.clone(), of: None })
        } else {
            target
        };
        let into = target.map(|target| self.target(&target));
        let innermost = self.loops.last().copied();
        let op = match (&form, innermost) {
            (Form::Command(script), _) => {
                self.command(script, into);
                return true;
            }
            (Form::Break, Some(Loop { is_parallel: true, .. })) => {
                let error = Diagnostic::error("`Break` cannot stop passes that run side by side");
                self.report(error.hint("end this pass with `Continue`, or remove `in parallel`"));
                Op::Pass
            }
            (Form::Break, Some(innermost)) => Op::Jump(innermost.done),
            (Form::Continue, Some(innermost)) => Op::Jump(innermost.next),
            (Form::Break | Form::Continue, None) if self.forks > 0 => {
                let error =
                    Diagnostic::error("a parallel step, or one with a performer, cannot steer a loop around it");
                self.report(error.hint("set a variable here, and test it after this block"));
                Op::Pass
            }
            (Form::Break, None) => {
                self.report(
                    Diagnostic::error("`Break` is outside any loop")
                        .hint("indent it under its loop, or leave the playbook with `Return`"),
                );
                Op::Pass
            }
            _ => {
                let directory = self.directory;
                match self.resolve(|resolver| op(&form, resolver, directory)) {
                    Some(Op::Ask { question, .. }) => Op::Ask { question, into },
                    Some(Op::Consult { agent, question, .. }) => Op::Consult { agent, question, into },
                    Some(Op::Evaluate { term, .. }) => Op::Evaluate { term, into },
                    op => op.unwrap_or(Op::Pass),
                }
            }
        };
        self.emit(op);
        true
    }

    /// Emits `text` if it is `Create a Worker` and no more.
    fn creation(&mut self, text: &str, target: Option<&Target>) -> bool {
        let program = self.directory.program;
        let creation = strip_any(text, &["create"]).and_then(|_| self.wording(text).creation(self.directory));
        let Some(Creation { agent, is_all: true, .. }) = creation else { return false };
        let arguments = vec![("agent_klass".to_owned(), Term::Constant(Value::Text(program[agent].name.clone())))];
        let call = Call { on: None, callee: program.callee_of(Builtin::CreateAgent), arguments };
        self.calls.push(call.callee.clone());
        let into = target.map(|target| self.target(target));
        self.emit(Op::Evaluate { term: Term::Call(call), into });
        true
    }

    /// Whether `text` would be exact, or opens a block.
    pub(super) fn is_exact(&self, text: &str) -> bool {
        let (target, value) = split(text);
        Header::parse(text).is_some()
            || Back::parse(text).is_some()
            || self.exact_form(value, target.is_some()).is_some()
    }

    fn exact_form(&self, text: &str, assigned: bool) -> Option<Form> {
        Form::candidates(text).find(|form| {
            let yields = matches!(
                form,
                Form::Ask(_) | Form::Consult { .. } | Form::Value(_) | Form::Call { .. } | Form::Command(_)
            );
            (yields || !assigned)
                && is_meant(form, assigned, self.scope, self.directory, self.agent)
                && op(form, &mut self.resolver(), self.directory).is_some()
        })
    }

    /// `Run Gret` is prose, but its author would rather hear of `Greet`.
    fn warn_of_near_call(&mut self, text: &str) {
        for form in Form::candidates(text) {
            if let Form::Call { name, arguments: None } = form
                && !self.diagnostics.is_full()
                && let Some(hint) =
                    self.directory.unknown(self.agent, &name).hint.filter(|hint| hint.starts_with("did you mean"))
            {
                self.report(
                    Diagnostic::warning(format!("nothing is named `{name}`, so this step is prose")).hint(hint),
                );
            }
        }
    }
}

fn split(text: &str) -> (Option<Target>, &str) {
    Target::split(text).map_or((None, text), |(target, value)| (Some(target), value))
}

/// Whether the author can only have meant `form`, and not English that happens to parse.
fn is_meant(form: &Form, assigned: bool, scope: &Scope, directory: &Directory, agent: AgentId) -> bool {
    match form {
        // With nothing to assign, a later `Wait for …` may collect the answer.
        Form::Consult { .. } if !assigned => false,
        Form::SayWords(words) => words.split(' ').map(|word| word.trim_end_matches(['!', '?', ','])).all(|word| {
            let lower = word.to_lowercase();
            let is_topic = ["user", "something", "nothing", "it", "why", "how", "what"].contains(&lower.as_str());
            !(is_manner(&lower) || is_topic || scope.knows(&lower) || scope.knows(word))
        }),
        // `Say $name and $age` and `Say $greeting in $language` are sentences.
        Form::Say(expr)
        | Form::Ask(expr)
        | Form::Fail(expr)
        | Form::Skip(expr)
        | Form::Notify { text: expr, .. }
        | Form::Tell { text: expr, .. }
        | Form::Consult { question: expr, .. } => {
            !matches!(expr, Expr::Not(_)) && !matches!(expr, Expr::Chain(_, rest) if !rest[0].0.is_arithmetic())
        }
        Form::Return(Some(Expr::Chain(first, rest))) if rest[0].0 == Operator::And => {
            let plain = |expr: &Expr| matches!(expr, Expr::Variable(_) | Expr::Text(_));
            !(plain(first) && rest.iter().all(|(_, operand)| plain(operand)))
        }
        Form::Value(expr) => {
            let agent_call =
                |base: &Expr| matches!(base, Expr::Variable(variable) if variable.bare && !scope.knows(&variable.name));
            let is_playbook =
                |access: &Access| matches!(access, Access::Method(name, _) if directory.public(name).is_some());
            assigned
                || matches!(expr, Expr::Call(..))
                || matches!(expr, Expr::Path(base, _) if agent_call(base))
                || matches!(expr, Expr::Path(_, accesses) if accesses.last().is_some_and(is_playbook))
        }
        Form::Call { name, arguments } => {
            let named = !name.contains(' ')
                || directory.qualified(name).is_some()
                || name.contains("'s ") && name.rsplit(' ').nth(1).is_some_and(|owner| owner.ends_with("'s"));
            let known = match directory.lookup(agent, name) {
                Lookup::Found(callee) => directory.program.builtin(&callee).is_none(),
                lookup => !matches!(lookup, Lookup::Unknown),
            };
            arguments.is_some() && named || known
        }
        _ => true,
    }
}

fn op(form: &Form, resolver: &mut Resolver, directory: &Directory) -> Option<Op> {
    let local = |name| directory.agent(name).filter(|&agent| directory.program[agent].remote.is_none());
    Some(match form {
        Form::Say(text) => Op::Say(resolver.term(text)?),
        Form::SayWords(words) => Op::Say(Term::Constant(words.as_str().into())),
        Form::Tell { agent, text } => Op::Tell { agent: local(agent)?, text: resolver.term(text)? },
        Form::Consult { agent, question } => {
            Op::Consult { agent: local(agent)?, question: resolver.term(question)?, into: None }
        }
        Form::Ask(question) => Op::Ask { question: resolver.term(question)?, into: None },
        Form::Call { name, arguments } => {
            Op::Evaluate { term: resolver.named_call(name, arguments.as_deref().unwrap_or_default())?, into: None }
        }
        Form::Value(expr) => Op::Evaluate { term: resolver.term(expr)?, into: None },
        Form::Update { new, keys, .. } => {
            // A call in a key would be made more than once.
            keys.iter()
                .try_for_each(|key| resolver.term(key).filter(|_| resolver.findings.calls.is_empty()).map(drop))?;
            Op::Evaluate { term: resolver.term(new)?, into: None }
        }
        Form::Return(None) => Op::Return(None),
        Form::Return(Some(value)) => Op::Return(Some(resolver.term(value)?)),
        Form::Fail(reason) => Op::Fail(resolver.term(reason)?),
        Form::Sleep { amount, unit_ms } => {
            Op::Sleep { amount: resolver.expecting(amount, Expect::Number)?, unit_ms: *unit_ms }
        }
        Form::Skip(reason) => Op::Skip(resolver.term(reason)?),
        Form::Notify { text, via } => Op::Notify { text: resolver.term(text)?, via: via.clone() },
        Form::End => Op::End,
        // Outside a loop, "Continue" means what it does in English.
        Form::Break | Form::Continue | Form::Command(_) => Op::Pass,
    })
}
