version: 1
args: {"node":"web-02"}
tools:
  Fleet:
    - {"name":"probe","description":"The HTTP status that a node answers with.","schema":{"type":"object","properties":{"node":{"type":"string"}},"required":["node"]},"read_only":true,"idempotent":false,"destructive":false}
    - {"name":"restart","description":"Restarts a service on a node.","schema":{"type":"object","properties":{"node":{"type":"string"},"service":{"type":"string"}},"required":["node","service"]},"read_only":false,"idempotent":false,"destructive":false}
answers:
  Assistant:
    bad-gateway:
      "Probe {{node}}.":
        - model: {"do":"call","name":"Fleet.probe","args":{"node":"web-02"}}
        - tool: {"status":502}
          with: {"Fleet.probe":{"node":"web-02"}}
        - model: {"do":"done","note":"web-02 answered with 502."}
      "Restart: If it did not answer with 200, restart {{service}} on it.":
        - model: {"answer":true}
        - model: {"do":"call","name":"Fleet.restart","args":{"node":"web-02","service":"nginx"}}
        - user: "yes"
        - tool: {"restarted":"nginx"}
          with: {"Fleet.restart":{"node":"web-02","service":"nginx"}}
        - model: {"do":"done","note":"Restarted nginx on web-02."}
      After a restart, probe it again.:
        - model: {"answer":true}
        - model: {"do":"call","name":"Fleet.probe","args":{"node":"web-02"}}
        - tool: {"status":200}
          with: {"Fleet.probe":{"node":"web-02"}}
        - model: {"do":"done","note":"After the restart, web-02 answered with 200."}
      Tell the user how the node stands, and what was done.:
        - model: {"do":"say","text":"web-02 is back up. It answered with 502, so I restarted nginx on it, and it now answers with 200."}
transcript: |
  Assistant calls Fleet.probe {"node":"web-02"}
  Fleet.probe returns {"status":502}
  Assistant asks to call Fleet.restart {"node":"web-02","service":"nginx"}
  > approved
  Assistant calls Fleet.restart {"node":"web-02","service":"nginx"}
  Fleet.restart returns {"restarted":"nginx"}
  Assistant calls Fleet.probe {"node":"web-02"}
  Fleet.probe returns {"status":200}
  Assistant: web-02 is back up. It answered with 502, so I restarted nginx on it, and it now answers with 200.
  (done)
