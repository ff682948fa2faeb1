version: 1
answers:
  Coordinator:
    Report:
      Ask the Warehouse agent for the weekly report:
        - model: {"do":"call","name":"Warehouse.Weekly","args":{}}
      Wait for the report:
        - plan: [{"at":15,"do":"say","text":"The weekly report is taking longer than usual. I'm checking the warehouse's status."},{"at":15,"do":"call","name":"Monitor.Status","args":{}}]
        - plan: [{"at":15,"do":"ask","text":"Monitor says the warehouse is \"degraded: queries are queueing\". Would you like me to open a ticket with Helpdesk?"}]
      Present the report to the user:
        - model: {"do":"say","text":"The weekly report has arrived: 18,250 visitors and 412 orders, with a reported change of +6%."}
transcript: |
  Coordinator calls Warehouse.Weekly {}
  @ 15 s
  Coordinator: The weekly report is taking longer than usual. I'm checking the warehouse's status.
  Coordinator calls Monitor.Status {}
  Monitor.Status returns "degraded: queries are queueing"
  Coordinator asks: Monitor says the warehouse is "degraded: queries are queueing". Would you like me to open a ticket with Helpdesk?
  @ 40 s
  Coordinator withdraws the question
  Warehouse.Weekly returns {"visitors":18250,"orders":412,"change_percent":6}
  Coordinator: The weekly report has arrived: 18,250 visitors and 412 orders, with a reported change of +6%.
  (done)
