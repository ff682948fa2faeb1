//! The built-in playbooks. Each runs within the step that calls it.

use super::Failure;
use super::call::Arguments;
use super::effect::{QuestionKind, Work};
use super::turn::Turn;
use crate::program::{AgentId, Builtin, Sender, Value, is_person};
use crate::syntax::name;

impl Turn<'_> {
    /// Gives the instruction in hand its result, or blocks until there is one.
    pub fn builtin(&mut self, builtin: Builtin, arguments: &Arguments) -> Result<(), Failure> {
        let text = |index: usize| arguments[index].to_string();
        let result = match builtin {
            Builtin::Say => {
                match self.party(&text(0))? {
                    None => self.say(text(1)),
                    Some(agent) => self.tell(agent, text(1)),
                }
                Some(Value::Null)
            }
            Builtin::WaitForMessage => {
                let sender =
                    if text(0) == "*" { Some(Sender::Anyone) } else { self.party(&text(0))?.map(Sender::Agent) };
                let heard = self.task.frame.progress.heard.take().map(|words| ("user".into(), words));
                let message = match sender {
                    _ if heard.is_some() => heard,
                    Some(sender) => {
                        self.take_letter(sender).map(|(from, words)| (self.program[from].name.clone(), words))
                    }
                    None => {
                        self.ask(QuestionKind::Needed(None));
                        None
                    }
                };
                message.map(|(sender, content)| {
                    let fields = [("sender".to_owned(), Value::Text(sender)), ("content".to_owned(), content)];
                    Value::from_iter([Value::from_iter(fields)])
                })
            }
            Builtin::Loadfile => {
                self.work(Work::Read { path: text(0) }, "a file");
                None
            }
            Builtin::EndProgram => {
                self.end_program();
                None
            }
        };
        self.task.frame.progress.log.extend(result);
        Ok(())
    }

    /// The agent that `name` stands for, or `None` for the person.
    fn party(&self, name: &str) -> Result<Option<AgentId>, Failure> {
        if is_person(name) {
            return Ok(None);
        }
        let program = self.program;
        let agents = || program.agent_ids().filter(|&agent| program[agent].remote.is_none());
        let found = agents().find(|&agent| name::agent_key(&program[agent].name) == name::agent_key(name));
        found.map(Some).ok_or_else(|| {
            let near = name::nearest(name, agents().map(|agent| &*program[agent].name)).unwrap_or("user");
            Failure::new(format!("no agent named `{name}`")).hint(format!("did you mean `{near}`?"))
        })
    }
}
