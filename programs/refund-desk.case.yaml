version: 1
answers:
  Support:
    Refund:
      Ask the user for their $order_id:
        - model: {"do":"ask","text":"Could you please give me your order ID?"}
        - user: "A-17"
        - model: {"do":"done","set":{"order_id":"A-17"}}
      Ask the Verifier agent to verify $order_id:
        - model: {"do":"call","name":"Verifier.Verify","args":{"order_id":"A-17"}}
      Wait for the $verdict:
        - plan: [{"at":15,"do":"say","text":"Sorry, the verification is taking longer than usual."},{"at":30,"do":"ask","text":"The verification still hasn't finished. Would you like me to escalate to a supervisor?"}]
transcript: |
  Support asks: Could you please give me your order ID?
  > A-17
  Support calls Verifier.Verify {"order_id":"A-17"}
  @ 15 s
  Support: Sorry, the verification is taking longer than usual.
  @ 30 s
  Support asks: The verification still hasn't finished. Would you like me to escalate to a supervisor?
  @ 35 s
  Support withdraws the question
  Verifier.Verify returns {"verified":true,"amount":42.5}
  Support: Order A-17 is verified. You will get 42.50 back.
  (done)
