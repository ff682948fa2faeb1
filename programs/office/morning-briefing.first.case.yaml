version: 1
playbook: "Secretary.Morning briefing"
outside: true
now: "2027-01-04T18:18:48.785324555+00:00[Etc/UTC]"
tools:
  Weather:
    - {"name":"get_weather","description":"The weather for a zipcode.","schema":{"type":"object","properties":{"zipcode":{"type":"integer"}},"required":["zipcode"]},"read_only":true,"idempotent":false,"destructive":false}
answers:
  Secretary:
    Morning briefing:
      $weather = Weather.get_weather(zipcode=10115):
        - tool: {"sky":"windy","fahrenheit":50}
          with: {"Weather.get_weather":{"zipcode":10115}}
      "$agenda = Loadfile(\"agenda.txt\")":
        - file: "09:30 Stand-up\n14:00 Release review, for which the changelog is due\n"
          with: "agenda.txt"
      Write a $briefing of at most three sentences from the $weather and the $agenda:
        - model: {"do":"done","set":{"briefing":"Hello! It's windy and 50°F today. You have the stand-up at 09:30 and the release review at 14:00, for which the changelog is due."}}
transcript: |
  Secretary calls Weather.get_weather {"zipcode":10115}
  Weather.get_weather returns {"sky":"windy","fahrenheit":50}
  Secretary notifies team: Hello! It's windy and 50°F today. You have the stand-up at 09:30 and the release review at 14:00, for which the changelog is due.
  Secretary remembers sent as "2027-01-04"
  (done)
