version: 1
answers:
  Triager:
    Main:
      "Label $note with one word: bug, feature or question":
        - model: {"do":"done","set":{"value":"bug"}}
          pass: 1
        - model: {"do":"done","set":{"value":"feature"}}
          pass: 2
        - model: {"do":"done","set":{"value":"question"}}
          pass: 3
  Writer:
    Main:
      tell the user in one sentence which of the $notes is most urgent:
        - model: {"do":"say","text":"The most urgent note is that the app crashes when the phone is rotated."}
transcript: |
  Triager: bug: The app crashes when I rotate my phone
  Triager: feature: Please add a dark theme
  Triager: question: How do I export my data?
  Writer: The most urgent note is that the app crashes when the phone is rotated.
  (done)
