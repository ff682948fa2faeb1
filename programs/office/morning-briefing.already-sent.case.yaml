version: 1
playbook: "Secretary.Morning briefing"
outside: true
now: "2027-01-04T18:19:13.223290487+00:00[Etc/UTC]"
memory: {"Secretary":{"sent":"2027-01-04"}}
tools:
  Weather:
    - {"name":"get_weather","description":"The weather for a zipcode.","schema":{"type":"object","properties":{"zipcode":{"type":"integer"}},"required":["zipcode"]},"read_only":true,"idempotent":false,"destructive":false}
transcript: |
  (skipped: today's briefing has been sent)
