//! From an expression as written to a [`Term`], or to the finding that it is prose.

pub mod python;
mod text;

use super::directory::{Directory, Lookup};
use super::scope::Scope;
use super::{AgentId, Builtin, Call, Callee, Expect, Function, Piece, Place, Term, Value, is_meeting, is_person};
use crate::syntax::text::count;
use crate::syntax::{Access, Argument, Diagnostic, Expr, MAX_EXPRESSION_DEPTH, Operator, Variable, name};

/// What a reading came across. It counts only if the whole step turns out to be exact.
#[derive(Default)]
pub struct Findings {
    /// Each variable that is read, and whether as the argument of a call.
    pub reads: Vec<(Place, bool)>,
    pub inferred: Vec<(Place, Expect)>,
    pub calls: Vec<Callee>,
    /// Required arguments that a call leaves to the model.
    pub missing: Vec<String>,
    /// Each with the text that it is about.
    pub faults: Vec<(String, Fault)>,
}

pub enum Fault {
    /// The hint for this takes a search, which is put off until it is known to be wanted.
    UnknownCallee,
    Other(Box<Diagnostic>),
}

pub struct Resolver<'a> {
    directory: &'a Directory<'a>,
    scope: &'a Scope,
    agent: AgentId,
    in_call: bool,
    pub findings: Findings,
}

impl<'a> Resolver<'a> {
    pub fn new(directory: &'a Directory<'a>, scope: &'a Scope, agent: AgentId) -> Self {
        Self { directory, scope, agent, in_call: false, findings: Findings::default() }
    }

    /// `None` if a bare name in `expr` is unknown, or if it reads better as English.
    pub fn term(&mut self, expr: &Expr) -> Option<Term> {
        Some(match expr {
            Expr::Null => Term::Constant(Value::Null),
            Expr::Bool(flag) => Term::Constant(Value::Bool(*flag)),
            Expr::Int(number) => Term::Constant(Value::Int(*number)),
            Expr::Float(number) => Term::Constant(Value::Float(*number)),
            Expr::Text(parts) => Term::Text(self.pieces(parts)),
            Expr::List(items) => Term::List(items.iter().map(|item| self.term(item)).collect::<Option<_>>()?),
            Expr::Dict(entries) => Term::Dict(
                entries.iter().map(|(key, value)| Some((self.term(key)?, self.term(value)?))).collect::<Option<_>>()?,
            ),
            Expr::Variable(variable) if variable.bare && !self.scope.knows(&variable.name) => return None,
            Expr::Variable(variable) => Term::Read(self.read(&variable.name, variable.bare)),
            Expr::Call(name, arguments) => self.named_call(name, arguments)?,
            Expr::Path(base, accesses) => self.path(base, accesses)?,
            Expr::Not(operand) => Term::Not(Box::new(self.term(operand)?)),
            Expr::Negate(operand) => Term::Negate(Box::new(self.expecting(operand, Expect::Number)?)),
            Expr::Chain(first, rest) => self.chain(first, rest)?,
        })
    }

    /// [`Self::term`], noting that a lone variable here should be of that kind.
    pub fn expecting(&mut self, expr: &Expr, expect: Expect) -> Option<Term> {
        let term = self.term(expr)?;
        if let Term::Read(place) = &term {
            self.findings.inferred.push((place.clone(), expect));
        }
        Some(term)
    }

    fn read(&mut self, name: &str, bare: bool) -> Place {
        let place = self.scope.place(name, bare);
        self.findings.reads.push((place.clone(), self.in_call));
        place
    }

    /// `$name.a.b` in a command, where an unknown name is an error as it is in a call.
    pub fn word(&mut self, name: &str, fields: Vec<String>) -> Term {
        let place = self.scope.place(name, false);
        self.findings.reads.push((place.clone(), true));
        Term::Text(vec![Piece::Dotted { place, fields }])
    }

    fn chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> Option<Term> {
        let constant = |expr: &Expr| matches!(expr, Expr::Int(_) | Expr::Float(_) | Expr::Text(_));
        let compares = |expr: &Expr| matches!(expr, Expr::Chain(_, rest) if rest[0].0.is_comparison());
        // `$colour == "red" or "blue"` is always true in Python, and never meant so.
        if rest[0].0.is_logical() && compares(first) && rest.iter().any(|(_, operand)| constant(operand)) {
            return None;
        }
        let number = |expr: &Expr| {
            matches!(expr, Expr::Int(_) | Expr::Float(_))
                || matches!(expr, Expr::Chain(_, rest) if rest.iter().any(|(operator, _)| operator.is_arithmetic() && *operator != Operator::Add))
        };
        let operands = || std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand));
        let numeric = rest.iter().any(|(operator, _)| match operator {
            Operator::Or | Operator::And | Operator::In | Operator::NotIn => false,
            Operator::Add => operands().any(number),
            _ => operator.is_arithmetic() || operands().any(number),
        });
        let mut operand = |expr| if numeric { self.expecting(expr, Expect::Number) } else { self.term(expr) };
        let first = Box::new(operand(first)?);
        Some(Term::Chain(
            first,
            rest.iter().map(|(operator, expr)| Some((*operator, operand(expr)?))).collect::<Option<_>>()?,
        ))
    }

    fn path(&mut self, base: &Expr, mut accesses: &[Access]) -> Option<Term> {
        let mut term = match base {
            Expr::Variable(variable)
                if variable.bare
                    && (self.directory.agent(&variable.name).is_some() || !self.scope.knows(&variable.name)) =>
            {
                match qualified_call(&variable.name, accesses) {
                    Some((name, arguments, rest)) => {
                        accesses = rest;
                        self.named_call(&name, arguments)?
                    }
                    None => self.term(base)?,
                }
            }
            _ => self.term(base)?,
        };
        let mut methods = 0;
        for access in accesses {
            let key = match access {
                Access::Field(name) => Term::Constant(name.as_str().into()),
                Access::Index(key) => self.term(key)?,
                // Each method wraps the term once more, so their number is bounded as depth is.
                Access::Method(name, arguments) if methods < MAX_EXPRESSION_DEPTH / 4 => {
                    methods += 1;
                    term = self.method(term, name, arguments)?;
                    continue;
                }
                Access::Method(..) => return None,
            };
            match &mut term {
                Term::Index(_, keys) => keys.push(key),
                _ => term = Term::Index(Box::new(term), vec![key]),
            }
        }
        Some(term)
    }

    /// `$text.upper()`, or `$worker.Report()`.
    fn method(&mut self, receiver: Term, name: &str, arguments: &[Argument]) -> Option<Term> {
        if Function::ALL.iter().any(|function| function.1 == name) {
            return self.function(name, Some(receiver), arguments);
        }
        let Term::Call(call) = self.call(name, self.directory.public(name)?.clone(), arguments)? else { return None };
        Some(Term::Call(Call { on: Some(receiver.into()), ..call }))
    }

    /// `name(arguments)`, where an unknown name is an error.
    pub fn named_call(&mut self, name: &str, arguments: &[Argument]) -> Option<Term> {
        let lookup = self.directory.lookup(self.agent, name);
        // A built-in's exact spelling wins, so that a playbook `Sum` can use `sum`.
        let exact = |callee: &Callee| self.directory.program.name_of(callee).ends_with(&format!(".{name}"));
        if Function::ALL.iter().any(|function| function.1 == name)
            && !matches!(&lookup, Lookup::Found(callee) if exact(callee))
        {
            return self.function(name, None, arguments);
        }
        let fault = match lookup {
            Lookup::Found(callee) => return self.call(name, callee, arguments),
            Lookup::Refused(error) => Fault::Other(error),
            Lookup::Unknown => Fault::UnknownCallee,
        };
        for argument in arguments {
            self.term(&argument.value)?;
        }
        self.findings.faults.push((name.to_owned(), fault));
        Some(Term::Constant(Value::Null))
    }

    fn function(&mut self, name: &str, receiver: Option<Term>, arguments: &[Argument]) -> Option<Term> {
        let &(function, _, least, most) = Function::ALL.iter().find(|function| function.1 == name)?;
        let is_method = receiver.is_some();
        let given = arguments.iter().map(|argument| argument.name.is_none().then(|| self.term(&argument.value))?);
        let terms: Vec<Term> = receiver.map(Some).into_iter().chain(given).collect::<Option<_>>()?;
        if !(least..=most).contains(&terms.len()) {
            let error = Diagnostic::error(format!("`{name}` cannot take {}", count(terms.len(), "argument")));
            let hint = if least == most {
                least.to_string()
            } else if most == usize::MAX {
                format!("{least} or more")
            } else {
                format!("{least} or {most}")
            };
            self.fault(
                name,
                error.hint(format!(
                    "it takes {hint}{}",
                    if is_method { ", counting the value before the dot" } else { "" }
                )),
            );
        }
        Some(Term::Apply(function, terms))
    }

    fn call(&mut self, name: &str, callee: Callee, given: &[Argument]) -> Option<Term> {
        let program = self.directory.program;
        let parameters = program.parameters(&callee);
        let is_builtin = program.builtin(&callee).is_some();
        let outer = std::mem::replace(&mut self.in_call, true);
        let term = |argument: &Argument| match &argument.value {
            // `Say(user, …)`
            Expr::Variable(Variable { name, bare: true }) if is_builtin && !self.scope.knows(name) => {
                (is_person(name) || is_meeting(name) || self.directory.agent(name).is_some())
                    .then(|| Term::Constant(name.as_str().into()))
            }
            value => self.term(value),
        };
        let terms: Option<Vec<Term>> = given.iter().map(term).collect();
        self.in_call = outer;
        let mut arguments: Vec<(String, Term)> = Vec::new();
        let names = || parameters.iter().flatten().map(|(name, _)| *name);
        let takes = format!("it takes ({})", names().collect::<Vec<_>>().join(", "));
        let open = program.builtin(&callee) == Some(Builtin::CreateAgent)
            || program
                .tool(&callee)
                .is_some_and(|tool| names().next().is_none() && tool.schema["additionalProperties"] != false);
        for (index, (argument, term)) in given.iter().zip(terms?).enumerate() {
            let label = argument.name.as_deref().or(names().nth(index));
            let error = match label {
                _ if parameters.is_none() => None,
                None => Some(Diagnostic::error(format!("too many arguments for `{name}`")).hint(&takes)),
                Some(label) if !open && !names().any(|name| name == label) => Some(
                    Diagnostic::error(format!("`{name}` has no parameter `{label}`"))
                        .hint(&takes)
                        .suggest(name::nearest(label, names())),
                ),
                Some(label) if arguments.iter().any(|(given, _)| given == label) => {
                    Some(Diagnostic::error(format!("`{label}` is given twice")).hint(&takes))
                }
                Some(_) => None,
            };
            if let Some(error) = error {
                self.fault(name, error);
                break;
            }
            arguments.push((label.unwrap_or_default().to_owned(), term));
        }
        let absent = |(name, required): &&(&str, bool)| *required && !arguments.iter().any(|(given, _)| given == name);
        let missing: Vec<String> =
            parameters.iter().flatten().filter(absent).map(|(name, _)| (*name).to_owned()).collect();
        if let Some(first) = missing.first().filter(|_| is_builtin) {
            self.fault(name, Diagnostic::error(format!("`{name}` needs `{first}`")).hint(&takes));
        }
        if program.builtin(&callee) == Some(Builtin::CreateAgent)
            && let Some((_, Term::Text(pieces))) = arguments.first()
            && let [Piece::Literal(heading)] = &pieces[..]
            && let Err(error) = program.creatable(heading)
        {
            self.fault(heading, *error);
        }
        self.findings.missing.extend(missing);
        self.findings.calls.push(callee.clone());
        Some(Term::Call(Call { on: None, callee, arguments }))
    }

    fn fault(&mut self, about: &str, error: Diagnostic) {
        self.findings.faults.push((about.to_owned(), Fault::Other(error.into())));
    }
}

impl Findings {
    fn absorb(&mut self, other: Self) {
        self.reads.extend(other.reads);
        self.inferred.extend(other.inferred);
        self.calls.extend(other.calls);
        self.missing.extend(other.missing);
        self.faults.extend(other.faults);
    }
}

/// Reads `Agent.a.b(…)` as one name, its arguments, and the accesses after it.
fn qualified_call<'e>(agent: &str, accesses: &'e [Access]) -> Option<(String, &'e [Argument], &'e [Access])> {
    let mut name = agent.to_owned();
    for (index, access) in accesses.iter().enumerate() {
        match access {
            Access::Field(part) => name = name + "." + part,
            Access::Method(part, arguments) => return Some((name + "." + part, arguments, &accesses[index + 1..])),
            Access::Index(_) => break,
        }
    }
    None
}
