//! Who is in a meeting, what each has yet to hear, and whose turn comes next.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::machine::contacts::Contact;
use crate::machine::{Failure, Ticket};
use crate::program::{Address, AgentId, PlaybookId, Program, Value};
use crate::syntax::name;

/// Those who are addressed go first, until someone has waited this many rounds for a turn.
const MAX_ROUNDS_PASSED_OVER: u64 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Meeting {
    /// The host's.
    pub id: Ticket,
    pub playbook: PlaybookId,
    pub topic: Arc<str>,
    pub shared: Value,
    /// The host comes first.
    pub(super) members: Vec<Member>,
    pub(super) people: Vec<Person>,
    pub(super) floor: Floor,
    pub(super) is_over: bool,
    /// How often the floor has come back to the host since anyone else spoke.
    pub(super) silences: u32,
    /// Why a required guest is missing.
    pub(super) failure: Option<Failure>,
    /// The bytes spoken so far, which put mentions of names in order.
    clock: u64,
    turns: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Member {
    pub contact: Contact,
    pub presence: Presence,
    pub is_required: bool,
    pub unheard: Vec<Words>,
    /// It has steps to do, whether or not it hears anything.
    pub is_due: bool,
    addressed_at: Option<u64>,
    last_turn: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Presence {
    Invited,
    Present,
    Gone,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Person {
    /// `None` for the user.
    pub agent: Option<AgentId>,
    pub is_asked: bool,
    /// They have had a turn since an agent last spoke.
    pub has_passed: bool,
    /// The input has ended.
    pub is_away: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Floor {
    Member(usize),
    /// The host asks for this person's words.
    Person(usize),
    Silence,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Words {
    /// `None` for the user.
    pub from: Option<Address>,
    pub text: Arc<str>,
    pub is_private: bool,
}

impl Member {
    pub fn invited(contact: Contact, is_required: bool) -> Self {
        let presence = Presence::Invited;
        Self { contact, presence, is_required, unheard: Vec::new(), is_due: true, addressed_at: None, last_turn: 0 }
    }
}

impl Meeting {
    pub(super) fn new(id: Ticket, playbook: PlaybookId, topic: Arc<str>, host: Contact) -> Self {
        Self {
            id,
            playbook,
            topic,
            shared: Value::dict([]),
            members: vec![Member { presence: Presence::Present, ..Member::invited(host, true) }],
            people: Vec::new(),
            floor: Floor::Member(0),
            is_over: false,
            silences: 0,
            failure: None,
            clock: 0,
            turns: 0,
        }
    }

    pub fn host(&self) -> Address {
        self.id.agent
    }

    /// The agents that are in it, or about to be.
    pub fn agents(&self) -> impl Iterator<Item = Address> {
        let members = self.members.iter().filter(|member| member.presence != Presence::Gone);
        members
            .map(|member| member.contact.address)
            .chain(self.people.iter().filter_map(|person| Some(person.agent?.into())))
    }

    /// Whether a person is in it.
    pub fn is_attended(&self) -> bool {
        !self.people.is_empty()
    }

    /// The member whose label is `lower` in lower case.
    pub fn labelled(&self, lower: &str) -> Option<Address> {
        let mut contacts = self.members.iter().map(|member| &member.contact);
        contacts
            .find(|contact| contact.label.as_ref().is_some_and(|label| label.to_lowercase() == lower))
            .map(|contact| contact.address)
    }

    pub fn includes(&self, agent: Address) -> bool {
        self.agents().any(|member| member == agent)
    }

    pub(super) fn member(&mut self, agent: Address) -> Option<&mut Member> {
        self.members.iter_mut().find(|member| member.contact.address == agent)
    }

    pub(super) fn describe(&self, program: &Program) -> Value {
        let user = || Value::dict([("id", "user".into()), ("klass", "user".into()), ("name", "user".into())]);
        let person = |person: &Person| {
            person.agent.map_or_else(user, |agent| Contact::from(Address::from(agent)).handle(program))
        };
        let attendees =
            self.members[1..].iter().map(|member| member.contact.handle(program)).chain(self.people.iter().map(person));
        Value::dict([
            ("id", format!("meeting {}", self.id.serial).into()),
            ("topic", Value::Text(self.topic.clone())),
            ("host", Value::Text(self.host().name(program))),
            ("attendees", attendees.collect()),
        ])
    }

    /// Has everyone else hear `words` or, if they are private, only `to`.
    pub(super) fn utter(&mut self, words: &Words, to: Option<Address>, program: &Program) {
        let (spoken, is_question) = (name::Spotter::new(&words.text), words.text.contains('?'));
        let is_alone = |agent| self.members.iter().filter(|member| member.contact.address.agent == agent).count() == 1;
        let mention = |Contact { address, label }: &Contact| {
            let heading = Some(&*program[address.agent].name).filter(|_| is_alone(address.agent));
            [Some(&*address.name(program)), label.as_deref(), heading]
                .into_iter()
                .filter_map(|name| spoken.find(name?))
                .min()
        };
        let mentions: Vec<Option<usize>> = self.members.iter().map(|member| mention(&member.contact)).collect();
        for (member, mention) in self.members.iter_mut().zip(mentions) {
            let address = member.contact.address;
            if member.presence != Presence::Gone
                && Some(address) != words.from
                && (!words.is_private || to == Some(address))
            {
                member.unheard.push(words.clone());
                let place = if to == Some(address) { Some(0) } else { mention.map(|offset| offset as u64 + 1) };
                member.addressed_at = member.addressed_at.or(place.map(|place| self.clock + place));
            }
        }
        self.clock += words.text.len() as u64 + 1;
        if words.from != Some(self.host()) {
            self.silences = 0;
        }
        if !words.is_private && words.from.is_some_and(|from| !program[from.agent].is_human) {
            for person in &mut self.people {
                person.has_passed = false;
                person.is_asked |=
                    is_question && person.agent.is_some_and(|agent| spoken.find(&program[agent].name).is_some());
            }
        }
    }

    /// Gives the floor to whoever comes next, and returns the agent that is to act on it.
    pub(super) fn pass(&mut self) -> Address {
        self.floor = self.next();
        self.turns += 1;
        match self.floor {
            Floor::Member(index) => {
                let member = &mut self.members[index];
                if member.presence == Presence::Present {
                    (member.is_due, member.addressed_at, member.last_turn) = (false, None, self.turns);
                }
                return member.contact.address;
            }
            Floor::Person(index) => (self.people[index].is_asked, self.people[index].has_passed) = (false, true),
            Floor::Silence => self.silences += 1,
        }
        self.host()
    }

    fn next(&self) -> Floor {
        let guest = |presence| {
            self.members.iter().skip(1).position(|member| member.presence == presence).map(|index| index + 1)
        };
        if self.is_over {
            return Floor::Member(guest(Presence::Present).unwrap_or(0));
        }
        if let Some(index) = self.failure.as_ref().map(|_| 0).or(guest(Presence::Invited)) {
            return Floor::Member(index);
        }
        let person = |wanted: fn(&Person) -> bool| {
            self.people.iter().position(|person| !person.is_away && wanted(person)).map(Floor::Person)
        };
        (person(|person| person.is_asked).or_else(|| self.next_member().map(Floor::Member)))
            .or_else(|| person(|person| !person.has_passed))
            .unwrap_or(Floor::Silence)
    }

    /// Only a member that has something to go on gets a turn, which is what keeps replies from multiplying.
    fn next_member(&self) -> Option<usize> {
        let has_cause =
            |member: &Member| member.presence == Presence::Present && (member.is_due || !member.unheard.is_empty());
        let ready = self.members.iter().enumerate().filter(|(_, member)| has_cause(member));
        let (longest, waiting) = ready.clone().min_by_key(|(_, member)| member.last_turn)?;
        let is_overdue = self.turns - waiting.last_turn > MAX_ROUNDS_PASSED_OVER * self.members.len() as u64;
        let addressed = ready.filter_map(|(index, member)| Some((member.addressed_at?, index))).min();
        Some(addressed.filter(|_| !is_overdue).map_or(longest, |(_, index)| index))
    }
}
