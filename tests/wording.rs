//! How English is read, as `check --explain` shows it. Most of these sentences look like
//! something that they are not.

use crate::support::{Test, main_with};

const OTHERS: &str = "
## Prepare
- Return
# Billing
## Refund
public: true
- Return
## send_bill
public: true
- Return
# Report
Writes reports.";

fn explain(steps: &str) -> String {
    let output = Test::new()
        .file("main.md", main_with(&format!("{}{OTHERS}", steps.trim())))
        .exits(0, "check main.md --explain");
    let main = output.stdout.lines().skip(3).take_while(|line| !line.starts_with('#'));
    main.map(|line| format!("{}\n", &line[7..])).collect()
}

#[test]
fn duties() {
    let steps = "
- Ask the user which plan they want
- Prompt the user for their $age
- Confirm the order with the user
- Ask the Billing contact name from the user
- Let the user know that it shipped
- Tell the user about Billing
- Tell the user the price if they ask
- Return the total
- Return the item to the shelf
- Return a word that you see, otherwise 'None'
- Return the reason for failing to agree
- Return shipping is free
- Stop
- End the conversation
- Fail with an apology
- Fail over to the backup
- break the loop";
    snapshot!("wording-duties", explain(steps));
}

#[test]
fn calls() {
    let steps = "
- Ask Billing, and the Report agent for news
- Keep Prepare(quickly) in a note
- Pick a name, e.g. Prepare(now)
- Call Billing.Main with the order
- Create a Report
- Create two report agents
- Create a report
- Create a Billing summary
- Create a note for Billing
- Ask Billing for the total
- Get the total from the Billing agent
- Look it up with Billing.send_bill
- Use Billing's Refund for the order
- Prepare
- Ask Billing or Report for the total
- Ask the billing question again
- Present the report
- You mustn't use send_bill here
- Never, under any circumstances, use send_bill
- Do not under any circumstances use send_bill
- send_bill must not be used
- If it has not arrived, use send_bill
- Never use these:
  - send_bill
- Do not wait. Use send_bill";
    snapshot!("wording-calls", explain(steps));
}

#[test]
fn liberties() {
    let steps = "
- Look up the nearest bus stop
- Stop the timer
- Close the ticket
- Reply to the user politely
- Check the stock, and stop if there is none
- Stop if there is no stock
- Do not stop if there is no stock
- Thank the user and end the program
- Use Billing to charge the card and confirm it was successful
- Try to charge the card using Billing
- Repeat twice
  - Count the coins, and stop if there are enough";
    snapshot!("wording-liberties", explain(steps));
}

#[test]
fn blocks() {
    let steps = r#"
- If 1 > 2
  a. Say "x"
- Elif 2 > 3
  - Say "x"
- Until 2 > 1
  - Say "x"
- For $i in [1]
  - Say "x"
- Loop forever
  - Break
- Retry up to 3 times
  - Say "x"
- Should the user decline
  - End program
- For VIP customers only:
  - Say "x"
- In case of fraud:
  - Say "x"
- Never do any of these:
  - End program
- Greet the user, for example:
  - Say "x"
- Pack the order:
  - Say "x"
- Tell the user when the shop is open:
  - Monday 9 to 5
- While you are at it, check the address
- Repeat the order back to the customer
  - with prices
- If the file is a PDF, Word document or image"#;
    snapshot!("wording-blocks", explain(steps));
}

#[test]
fn waits() {
    let steps = r#"
- Wait for 5s
- Wait for a few minutes
- Prepare()
- Wait for the manager's answer
- Prepare()
- Wait for the result
- Ask "Name?"
- Wait for their answer
- Wait for a message from Carol
- Wait for a message
- Ask Billing for the total
- Wait for the Report agent's verdict
- Wait for the report
- Ask "Ready?"
- Wait for the user to unplug it"#;
    snapshot!("wording-waits", explain(steps));
}
