version: 1
tools:
  Weather Service:
    - {"name":"get_weather","description":"The weather for a zipcode.","schema":{"type":"object","properties":{"zipcode":{"type":"integer"}},"required":["zipcode"]},"read_only":true,"idempotent":false,"destructive":false}
answers:
  Forecaster:
    Main:
      Ask the user for a zipcode:
        - model: {"do":"ask","text":"What zipcode would you like the weather for?"}
        - user: "98053"
        - model: {"do":"done"}
      Get the weather for that zipcode from Weather Service:
        - model: {"do":"call","name":"Weather Service.get_weather","args":{"zipcode":98053}}
        - tool: {"sky":"cloudy","fahrenheit":68}
          with: {"Weather Service.get_weather":{"zipcode":98053}}
        - model: {"do":"done"}
      Describe the weather to the user:
        - model: {"do":"say","text":"It's cloudy and 68°F in 98053."}
transcript: |
  Forecaster asks: What zipcode would you like the weather for?
  > 98053
  Forecaster calls Weather Service.get_weather {"zipcode":98053}
  Weather Service.get_weather returns {"sky":"cloudy","fahrenheit":68}
  Forecaster: It's cloudy and 68°F in 98053.
  (done)
