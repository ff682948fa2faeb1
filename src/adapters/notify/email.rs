//! E-mail, as plain text over SMTP.

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use reqwest::Url;

use super::Undelivered;
use crate::adapters::http;
use crate::syntax::text::{clip, printable};
use crate::syntax::{Diagnostic, fault};

const MAX_SUBJECT_BYTES: usize = 120;

pub struct Email {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    to: Vec<Mailbox>,
}

impl Email {
    pub fn new(smtp: &str, from: &str, to: &[String]) -> Result<Self, Box<Diagnostic>> {
        let mailbox = |text: &str| {
            text.parse()
                .or_else(|_| fault(format!("`{text}` is not an e-mail address"), "write it as in `ops@example.com`"))
        };
        let transport = Url::parse(smtp).ok().and_then(|mut url| {
            // Left to itself, the library would send the password in the clear.
            if url.scheme() == "smtp" && url.query().is_none() && !http::is_loopback(&url) {
                url.set_query(Some("tls=required"));
            }
            AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).ok()
        });
        let Some(transport) = transport else {
            return fault(
                "`smtp` is not an SMTP URL",
                "write it as in `smtps://user:${SMTP_PASSWORD}@mail.example.com`, with any `@`, `/` or `:` in the password percent-encoded",
            );
        };
        Ok(Self {
            transport: transport.build(),
            from: mailbox(from)?,
            to: to.iter().map(|to| mailbox(to)).collect::<Result<_, _>>()?,
        })
    }

    pub async fn send(&self, key: &str, text: &str) -> Result<(), Undelivered> {
        let fault = |reason: String, is_passing| Undelivered { reason, is_passing, retry_after: None };
        let subject = printable(clip(text.trim_start().lines().next().unwrap_or_default(), MAX_SUBJECT_BYTES));
        let message = Message::builder().from(self.from.clone()).subject(subject).header(ContentType::TEXT_PLAIN);
        let message = self.to.iter().fold(message, |message, to| message.to(to.clone()));
        let message = message.message_id(Some(format!("<{key}@{}>", self.from.email.domain()))).body(text.to_owned());
        let sent = self.transport.send(message.map_err(|error| fault(error.to_string(), false))?).await;
        sent.map(drop).map_err(|error| fault(error.to_string(), !error.is_permanent()))
    }
}
