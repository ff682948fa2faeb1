//! How a meeting begins and ends, and who joins it.

use std::collections::VecDeque;

use super::agenda::{Member, Person, Presence};
use super::{Meeting, Seat};
use crate::machine::call::Arguments;
use crate::machine::contacts::Contact;
use crate::machine::task::Task;
use crate::machine::turn::Turn;
use crate::machine::{Agent, Effect, Event, Failure, Input};
use crate::program::{ATTENDEES, Address, PlaybookId, Program, TOPIC, Value};

const MAX_ATTENDEES: usize = 100;

/// Those that a call of the meeting `playbook` invites, and whether each is required. `None` is the user.
pub fn invitees(
    host: &Agent,
    task: &Task,
    program: &Program,
    playbook: PlaybookId,
    arguments: &Arguments,
) -> Result<Vec<(Option<Address>, bool)>, Failure> {
    let Some(plan) = &program[playbook].meeting else { return Ok(Vec::new()) };
    let listed = plan.attendees.iter().map(|(name, is_required)| (Value::from(name.as_str()), *is_required));
    let given = arguments.get(ATTENDEES).map_or(&[][..], Value::items).iter().map(|party| (party.clone(), true));
    let mut invitees: Vec<(Option<Address>, bool)> = Vec::new();
    for (party, is_required) in listed.chain(given) {
        for invitee in attendees(host.find(task, &party, program)?).take(MAX_ATTENDEES + 1) {
            if invitee != Some(host.address) && invitees.iter().all(|(known, _)| *known != invitee) {
                invitees.push((invitee, is_required));
            }
        }
        if invitees.len() > MAX_ATTENDEES {
            return Err(crowded());
        }
    }
    if invitees.is_empty() {
        let hint = format!("pass `{ATTENDEES}=[…]`, or put `required_attendees: […]` under its heading");
        return Err(Failure::new(format!("the meeting has no {ATTENDEES}")).hint(hint));
    }
    Ok(invitees)
}

/// `found`, or the user if that is nobody else.
fn attendees(found: Vec<Address>) -> impl Iterator<Item = Option<Address>> {
    let user = found.is_empty().then_some(None);
    found.into_iter().map(Some).chain(user)
}

fn crowded() -> Failure {
    Failure::new(format!("a meeting has at most {MAX_ATTENDEES} attendees")).hint("ask them in a parallel loop")
}

impl Turn<'_> {
    /// The start of a meeting's playbook: joins the meeting that the task was invited to, or else hosts one.
    pub fn convene(&mut self) -> Result<(), Failure> {
        let meeting = match self.task.invitation.take() {
            Some(meeting) => self.join(*meeting),
            None => self.open_meeting()?,
        };
        let about = meeting.describe(self.program);
        let handles = about.field(ATTENDEES).map_or(&[][..], Value::items);
        self.task
            .frame
            .locals
            .insert(ATTENDEES.to_owned(), handles.iter().filter_map(|handle| handle.field("id")).cloned().collect());
        self.task.seats.push(Seat {
            about,
            speakers: Vec::new(),
            meeting,
            depth: self.task.callers.len(),
            unread: VecDeque::new(),
            interjections: Vec::new(),
            asking: None,
            is_silent: false,
            outcome: None,
        });
        self.advance();
        self.pass_floor();
        Ok(())
    }

    fn join(&mut self, mut meeting: Meeting) -> Meeting {
        if let Some(member) = meeting.member(self.agent.address) {
            member.presence = Presence::Present;
        }
        self.emit(Event::MeetingJoined { agent: self.name(), meeting: meeting.topic.clone() });
        meeting
    }

    fn open_meeting(&mut self) -> Result<Meeting, Failure> {
        let (playbook, arguments) = (self.task.frame.playbook, &self.task.frame.locals);
        let invitees = invitees(self.agent, self.task, self.program, playbook, arguments)?;
        let topic = arguments[TOPIC].to_string().into();
        let mut meeting = Meeting::new(self.ticket(), playbook, topic, self.agent.address.into());
        let name =
            |(invitee, _): &(Option<Address>, bool)| invitee.map_or("user".into(), |agent| agent.name(self.program));
        let attendees = invitees.iter().map(name).collect();
        self.emit(Event::MeetingStarted { agent: self.name(), meeting: meeting.topic.clone(), attendees });
        for (invitee, is_required) in invitees {
            if let Err(failure) = self.invite(&mut meeting, invitee, is_required) {
                self.emit(Event::MeetingEnded { agent: self.name(), meeting: meeting.topic });
                return Err(failure);
            }
        }
        Ok(meeting)
    }

    fn invite(&mut self, meeting: &mut Meeting, invitee: Option<Address>, is_required: bool) -> Result<(), Failure> {
        match invitee.filter(|agent| !self.program[agent.agent].is_human) {
            None if meeting.people.iter().any(|person| person.agent.map(Address::from) == invitee) => {}
            None => meeting.people.push(Person { agent: invitee.map(|person| person.agent), ..Person::default() }),
            Some(agent) if meeting.includes(agent) => {}
            Some(_) if meeting.members.len() > MAX_ATTENDEES => return Err(crowded()),
            Some(agent) if self.program.way_in(agent.agent, meeting.playbook).is_none() => {
                let (name, reason) = (agent.name(self.program), "it has no meeting playbook to join through");
                if is_required {
                    return Err(Failure::new(format!("`{name}` is required, and never joined: {reason}"))
                        .hint("give it a playbook with `meeting: true`, or list it under `optional_attendees`"));
                }
                self.emit(Event::MeetingLeft {
                    agent: name,
                    meeting: meeting.topic.clone(),
                    reason: Some(reason.to_owned()),
                });
            }
            Some(agent) => {
                self.presume(agent);
                let contact = self.agent.contacts.get(agent).cloned().unwrap_or(Contact::from(agent));
                meeting.members.retain(|member| member.contact.address != agent);
                meeting.members.push(Member::invited(contact, is_required));
            }
        }
        Ok(())
    }

    /// `InviteToMeeting`. They join when the floor next passes.
    pub fn invite_more(&mut self, parties: &Value) -> Result<(), Failure> {
        let outside = || Failure::new("there is no meeting to invite anyone to").hint("call this within a meeting");
        let mut meeting = self.task.meeting().cloned().ok_or_else(outside)?;
        for party in parties.items() {
            for invitee in attendees(self.agent.find(self.task, party, self.program)?) {
                self.invite(&mut meeting, invitee, false)?;
            }
        }
        if let Some(seat) = self.task.seats.last_mut() {
            (seat.about, seat.meeting) = (meeting.describe(self.program), meeting);
        }
        Ok(())
    }

    /// `End the meeting`. A guest can only leave it.
    pub fn adjourn(&mut self) {
        match self.task.seats.last_mut() {
            Some(seat) if seat.meeting.host() == self.agent.address => seat.meeting.is_over = true,
            _ => return self.leave(Ok(Value::Null)),
        }
        if !self.leave_meeting_loop() {
            self.advance();
        }
    }

    /// Gives up the seat, if the playbook in hand has one. Returns what that playbook is to return now.
    pub fn rise(&mut self, result: Result<Value, Failure>) -> Option<Result<Value, Failure>> {
        let Some(mut seat) = self.task.seats.pop_if(|seat| seat.depth == self.task.callers.len()) else {
            return Some(result);
        };
        if seat.meeting.host() != self.agent.address {
            self.task.callers.clear();
            return Some(self.depart(seat.meeting, result));
        }
        if result.is_ok() && seat.outcome.is_none() {
            (seat.meeting.is_over, seat.outcome) = (true, Some(result));
            self.task.seats.push(seat);
            self.pass_floor();
            return None;
        }
        self.dismiss(&seat.meeting);
        Some(result)
    }

    /// A guest leaves, or never joins. Returns what is left of `result` for its own task.
    pub fn depart(&mut self, mut meeting: Meeting, result: Result<Value, Failure>) -> Result<Value, Failure> {
        let (name, Some(member)) = (self.name(), meeting.member(self.agent.address)) else { return result };
        let failure = match (result, std::mem::replace(&mut member.presence, Presence::Gone)) {
            (Err(failure), _) if failure.fatal => return Err(failure),
            (Ok(_), Presence::Invited) => Some(Failure::new(format!("`{name}` never joined"))),
            (Err(mut failure), Presence::Invited) => {
                failure.diagnostic.message.insert_str(0, &format!("`{name}` never joined: "));
                Some(failure)
            }
            (result, _) => result.err(),
        };
        let reason = failure.as_ref().map(|failure| failure.message().to_owned());
        meeting.failure = failure.filter(|_| member.is_required).or(meeting.failure);
        self.emit(Event::MeetingLeft { agent: name, meeting: meeting.topic.clone(), reason });
        self.effects.push(meeting.passed());
        Ok(Value::Null)
    }

    /// The host ends the meeting, and with it whatever its guests have left to do there.
    pub fn dismiss(&mut self, meeting: &Meeting) {
        self.effects.extend(meeting.dismissals());
        self.emit(Event::MeetingEnded { agent: self.name(), meeting: meeting.topic.clone() });
    }
}

impl Meeting {
    pub(super) fn dismissals(&self) -> impl Iterator<Item = Effect> {
        let guests = self.members[1..].iter().filter(|member| member.presence != Presence::Gone);
        guests.map(|guest| Effect::Send(guest.contact.address, Input::Abandoned(self.id)))
    }
}
