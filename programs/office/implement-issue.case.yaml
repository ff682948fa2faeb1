version: 1
playbook: "Coder.Implement an issue"
outside: true
variables: {"event":{"action":"assigned","issue":{"number":7,"title":"Typo in README","body":"Line 3 of README.md is: Run teh tests.","assignee":{"login":"coder-bot"},"labels":[{"name":"bug"}]}},"performer":"Coder"}
tools:
  Forge:
    - {"name":"push","description":"Commits a patch to a branch, and opens or updates its pull request.","schema":{"type":"object","properties":{"branch":{"type":"string"},"patch":{"type":"string"}},"required":["branch","patch"]},"read_only":false,"idempotent":false,"destructive":false}
    - {"name":"merge","description":"Merges the pull request of a branch.","schema":{"type":"object","properties":{"branch":{"type":"string"}},"required":["branch"]},"read_only":false,"idempotent":false,"destructive":false}
answers:
  Coder:
    Implement an issue:
      Write a $patch for $event.issue that heeds the $review:
        - model: {"do":"done","set":{"patch":"--- a/README.md\n+++ b/README.md\n@@ -3 +3 @@\n-Run teh tests.\n+Run the tests.\n"}}
        - model: {"do":"done","set":{"patch":"--- a/README.md\n+++ b/README.md\n@@ -3 +3 @@\n-Run the tests.\n+Run all the tests.\n"}}
      Forge.push(branch=$branch, patch=$patch):
        - tool: {"branch":"issue-7","state":"open"}
          with: {"Forge.push":{"branch":"issue-7","patch":"--- a/README.md\n+++ b/README.md\n@@ -3 +3 @@\n-Run teh tests.\n+Run the tests.\n"}}
        - tool: {"branch":"issue-7","state":"open"}
          with: {"Forge.push":{"branch":"issue-7","patch":"--- a/README.md\n+++ b/README.md\n@@ -3 +3 @@\n-Run the tests.\n+Run all the tests.\n"}}
      Wait for a person's review of the pull request:
        - event: [{"serial":4,"source":"github","type":"pull_request_review","data":{"action":"submitted","pull_request":{"head":{"ref":"issue-7"}},"review":{"state":"changes_requested","body":"Say all the tests.","user":{"type":"User"}}}}]
        - event: [{"serial":5,"source":"github","type":"pull_request_review","data":{"action":"submitted","pull_request":{"head":{"ref":"issue-7"}},"review":{"state":"approved","body":"Thanks","user":{"type":"User"}}}}]
      Forge.merge(branch=$branch):
        - tool: {"branch":"issue-7","state":"merged"}
          with: {"Forge.merge":{"branch":"issue-7"}}
transcript: |
  Coder calls Forge.push {"branch":"issue-7","patch":"--- a/README.md\n+++ b/README.md\n@@ -3 +3 @@\n-Run teh tests.\n+Run the tests.\n"}
  Forge.push returns {"branch":"issue-7","state":"open"}
  Coder checks: fail, an event fits `github pull_request_review where pull_request.head.ref is issue-7 and review.state is changes_requested`
  Coder fails a step: the wait failed: an event fits `github pull_request_review where pull_request.head.ref is issue-7 and review.state is changes_requested`
  Coder calls Forge.push {"branch":"issue-7","patch":"--- a/README.md\n+++ b/README.md\n@@ -3 +3 @@\n-Run the tests.\n+Run all the tests.\n"}
  Forge.push returns {"branch":"issue-7","state":"open"}
  Coder checks: pass, an event fits `github pull_request_review where pull_request.head.ref is issue-7 and review.state is approved and review.user.type is User`
  Coder calls Forge.merge {"branch":"issue-7"}
  Forge.merge returns {"branch":"issue-7","state":"merged"}
  Coder notifies team: Coder has merged issue-7
  (done)
