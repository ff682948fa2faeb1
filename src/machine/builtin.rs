//! The built-in playbooks. Each runs within the step that calls it.

use super::Failure;
use super::call::Arguments;
use super::effect::{QuestionKind, Work};
use super::turn::Turn;
use crate::program::{Builtin, Sender, Value, is_meeting};

impl Turn<'_> {
    /// Gives the instruction in hand its result, or blocks until there is one.
    pub fn builtin(&mut self, builtin: Builtin, arguments: &Arguments) -> Result<(), Failure> {
        let text = |index: usize| arguments[index].to_string();
        match builtin {
            Builtin::Say | Builtin::SendMessage if self.means_the_meeting(&arguments[0]) => {
                self.speak(text(1), None);
                self.provide(Value::Null)?;
            }
            Builtin::Say | Builtin::SendMessage => {
                match self.party(&arguments[0])? {
                    None => self.say_to(None, text(1)),
                    Some(agent) => self.tell(agent, text(1)),
                }
                self.provide(Value::Null)?;
            }
            Builtin::WaitForMessage => self.wait_for_message(&arguments[0])?,
            Builtin::Loadfile => self.work(Work::Read { path: text(0) }, "a file"),
            Builtin::EndProgram => self.end_program(),
            Builtin::InviteToMeeting => {
                self.invite_more(&arguments[1])?;
                self.provide(Value::Null)?;
            }
            Builtin::SaveArtifact => {
                let reference = self.save_artifact(&text(0), &text(1), arguments[2].clone());
                self.provide(reference)?;
            }
            Builtin::LoadArtifact if self.task.frame.progress.pending.take().is_some() => {
                let outcome = self.show_artifact(&text(0), &arguments[1]);
                self.remember(|| outcome);
            }
            Builtin::LoadArtifact => self.provide(self.artifact(&text(0))?)?,
            Builtin::CreateAgent => self.create(arguments)?,
        }
        Ok(())
    }

    /// Ends the call of a built-in, whether the model chose it or the author wrote it.
    pub fn provide(&mut self, value: Value) -> Result<(), Failure> {
        if self.task.frame.progress.pending.is_some() {
            return self.returned(Ok(value));
        }
        self.task.frame.progress.log.push(value);
        Ok(())
    }

    fn means_the_meeting(&self, party: &Value) -> bool {
        self.task.meeting().is_some() && is_meeting(&party.field("id").unwrap_or(party).to_string())
    }

    fn wait_for_message(&mut self, source: &Value) -> Result<(), Failure> {
        let parties =
            if *source == "*".into() || self.means_the_meeting(source) { None } else { Some(self.parties(source)?) };
        let (sender, person) = match parties.as_deref() {
            None => (Sender::Anyone, None),
            Some([]) => (Sender::User, None),
            Some(&[only]) => (Sender::One(only), Some(only).filter(|only| self.program[only.agent].is_human)),
            Some([first, ..]) => (Sender::Agent(first.agent), None),
        };
        let message = match self.task.frame.progress.heard.take() {
            Some(words) => Some((person, words)),
            None if self.is_met(sender) => match self.take_words(sender) {
                None if !self.hear_out(sender) => return self.provide(Value::List(Default::default())),
                words => words,
            },
            None if sender == Sender::User => {
                self.ask(QuestionKind::Needed(None));
                None
            }
            None => self.take_letter(sender).map(|(from, words)| (Some(from), words)),
        };
        let Some((sender, content)) = message else { return Ok(()) };
        let sender = Value::Text(sender.map_or("user".into(), |sender| sender.name(self.program)));
        self.provide(Value::from_iter([Value::dict([("sender", sender), ("content", content)])]))
    }
}
