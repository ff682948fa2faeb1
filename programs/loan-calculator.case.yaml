version: 1
answers:
  Adviser:
    Main:
      "Ask the user for the $amount, the $yearly_percent (6 for 6%) and the $years of the loan":
        - model: {"do":"ask","text":"How much is the loan, what is the yearly interest rate in percent, and over how many years will you repay it?"}
        - user: "200,000 at 6% over 30 years"
        - model: {"do":"done","set":{"amount":200000,"yearly_percent":6,"years":30}}
    MonthlyPayment:
      (Python):
        - python: {"value":1199.1}
          with: {"function":"MonthlyPayment","arguments":{"amount":200000.0,"yearly_percent":6.0,"years":30}}
transcript: |
  Adviser asks: How much is the loan, what is the yearly interest rate in percent, and over how many years will you repay it?
  > 200,000 at 6% over 30 years
  Adviser calls Adviser.MonthlyPayment {"amount":200000.0,"yearly_percent":6.0,"years":30}
  Adviser.MonthlyPayment returns 1199.1
  Adviser: That is 1,199.10 a month, or 431,676.00 in all.
  (done)
