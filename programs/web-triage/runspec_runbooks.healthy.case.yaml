version: 1
args: {"node":"web-01"}
tools:
  Fleet:
    - {"name":"probe","description":"The HTTP status that a node answers with.","schema":{"type":"object","properties":{"node":{"type":"string"}},"required":["node"]},"read_only":true,"idempotent":false,"destructive":false}
    - {"name":"restart","description":"Restarts a service on a node.","schema":{"type":"object","properties":{"node":{"type":"string"},"service":{"type":"string"}},"required":["node","service"]},"read_only":false,"idempotent":false,"destructive":false}
answers:
  Assistant:
    bad-gateway:
      "Probe {{node}}.":
        - model: {"do":"call","name":"Fleet.probe","args":{"node":"web-01"}}
        - tool: {"status":200}
          with: {"Fleet.probe":{"node":"web-01"}}
        - model: {"do":"done","note":"web-01 answered with 200."}
      "Restart: If it did not answer with 200, restart {{service}} on it.":
        - model: {"answer":false}
      After a restart, probe it again.:
        - model: {"answer":false}
      Tell the user how the node stands, and what was done.:
        - model: {"do":"say","text":"web-01 answered the probe with 200, so it is up. I did not restart anything."}
transcript: |
  Assistant calls Fleet.probe {"node":"web-01"}
  Fleet.probe returns {"status":200}
  Assistant: web-01 answered the probe with 200, so it is up. I did not restart anything.
  (done)
