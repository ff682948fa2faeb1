version: 1
answers:
  Security:
    Review:
      $concern = your main concern about the proposal, in one sentence:
        - model: {"do":"done","set":{"concern":"Any script on the page can read local storage, so a single cross-site scripting flaw would let an attacker steal sessions and impersonate users."}}
  Performance:
    Review:
      If the proposal could make pages slower:
        - model: {"answer":true}
      $concern = how it could, in one sentence:
        - model: {"do":"done","set":{"concern":"Local storage is synchronous, so reading and writing session data blocks the main thread and can delay page rendering."}}
  Lead:
    Review:
      $decision = accept or reject, with the reason in one sentence:
        - model: {"do":"done","set":{"decision":"Reject, because local storage exposes sessions to theft through cross-site scripting and its synchronous access can delay rendering."}}
transcript: |
  Lead calls Lead.Review {"proposal":"Store user sessions in the browser's local storage","topic":"Review","attendees":[]}
  Lead holds Review with Security, Performance
  Lead: The proposal is: Store user sessions in the browser's local storage. Security, what worries you?
  Security: Any script on the page can read local storage, so a single cross-site scripting flaw would let an attacker steal sessions and impersonate users.
  Performance: Local storage is synchronous, so reading and writing session data blocks the main thread and can delay page rendering.
  Lead ends Review
  Lead.Review returns "Reject, because local storage exposes sessions to theft through cross-site scripting and its synchronous access can delay rendering. (Concerns raised: 2)"
  Lead: Reject, because local storage exposes sessions to theft through cross-site scripting and its synchronous access can delay rendering. (Concerns raised: 2)
  (done)
