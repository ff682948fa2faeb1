version: 1
variables: {"run":{"id":"test","dir":"<run.dir>"}}
answers:
  Writer:
    Write:
      $note = a short release note about the $change, which heeds the $feedback:
        - model: {"do":"done","set":{"note":"You can now resume a run after a crash."}}
        - model: {"do":"done","set":{"note":"You can now resume a run after a crash with the resume command."}}
  Editor:
    Main:
      "Run `printf %s $draft > $run.dir/note.txt`":
        - command: ""
          with: ["You can now resume a run after a crash.","<run.dir>"]
        - command: ""
          with: ["You can now resume a run after a crash with the resume command.","<run.dir>"]
      "$verdict = Ask \"Is this good, or what should change? $draft\"":
        - user: "Mention the resume command"
        - user: "Good"
      If the $verdict asks for a change:
        - model: {"answer":true}
        - model: {"answer":false}
      "Run `cp $run.dir/note.txt $run.dir/published.txt`":
        - user: "yes"
        - command: ""
          with: ["<run.dir>","<run.dir>"]
    Measure:
      "$count = Run `wc -w < $run.dir/note.txt`":
        - command: "9"
          with: ["<run.dir>"]
        - command: "13"
          with: ["<run.dir>"]
transcript: |
  Editor calls Writer.Write {"change":"Runs can now be resumed after a crash","feedback":"none yet"}
  Writer.Write returns "You can now resume a run after a crash."
  Editor does Run `printf %s $draft > $run.dir/note.txt` with ["You can now resume a run after a crash.","<run.dir>"]
  Editor calls Editor.Measure {}
  Editor does $count = Run `wc -w < $run.dir/note.txt` with ["<run.dir>"]
  Editor.Measure returns "9"
  Editor asks: Is this good, or what should change? You can now resume a run after a crash.
  > Mention the resume command
  Editor calls Writer.Write {"change":"Runs can now be resumed after a crash","feedback":"Mention the resume command"}
  Writer.Write returns "You can now resume a run after a crash with the resume command."
  Editor does Run `printf %s $draft > $run.dir/note.txt` with ["You can now resume a run after a crash with the resume command.","<run.dir>"]
  Editor calls Editor.Measure {}
  Editor does $count = Run `wc -w < $run.dir/note.txt` with ["<run.dir>"]
  Editor.Measure returns "13"
  Editor asks: Is this good, or what should change? You can now resume a run after a crash with the resume command.
  > Good
  Editor asks for approval of "Run `cp $run.dir/note.txt $run.dir/published.txt`"
  > approved
  Editor does Run `cp $run.dir/note.txt $run.dir/published.txt` with ["<run.dir>","<run.dir>"]
  Editor: Published.
  (done)
