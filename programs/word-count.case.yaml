version: 1
args: {"top":"2"}
variables: {"startup_message":"The cat and the hat.\nAnd the bat."}
answers:
  Counter:
    Commonest:
      (Python):
        - python: {"value":[["the",3],["and",2]]}
          with: {"function":"Commonest","arguments":{"text":"The cat and the hat.\nAnd the bat.","top":2}}
transcript: |
  Counter calls Counter.Commonest {"text":"The cat and the hat.\nAnd the bat.","top":2}
  Counter.Commonest returns [["the",3],["and",2]]
  Counter: 3 the
  Counter: 2 and
  (done)
