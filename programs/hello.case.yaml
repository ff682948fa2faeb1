version: 1
transcript: |
  Greeter: Hello World!
  (done)
