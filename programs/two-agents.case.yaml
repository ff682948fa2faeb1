version: 1
transcript: |
  Waiter calls Till.Total {"prices":[12.5,4,3.5],"tip_percent":10}
  Till.Total returns 22.0
  Waiter: That comes to 22.00, tip included.
  (done)
