version: 1
answers:
  Seller:
    Consider:
      "$price:int = the price that you now ask, which is $offer itself if you accept it":
        - model: {"do":"done","set":{"price":190}}
        - model: {"do":"done","set":{"price":175}}
        - model: {"do":"done","set":{"price":165}}
  Buyer:
    Haggle:
      $offer = your next offer, which is $price itself if you find that fair:
        - model: {"do":"done","set":{"offer":150}}
        - model: {"do":"done","set":{"offer":165}}
transcript: |
  Buyer: I can pay 120.
  Buyer calls Seller.Consider {"offer":120}
  Seller: It is yours for 190.
  Seller.Consider returns 190
  Buyer: I can pay 150.
  Buyer calls Seller.Consider {"offer":150}
  Seller: It is yours for 175.
  Seller.Consider returns 175
  Buyer: I can pay 165.
  Buyer calls Seller.Consider {"offer":165}
  Seller: It is yours for 165.
  Seller.Consider returns 165
  Buyer: Sold, for 165.
  (done)
