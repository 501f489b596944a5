# The generated shop with a small model that reads who its users are, and the month.
corpus: demo_profiles
candidates: catalogue
files:
  users: profiles/users.csv
context:
  month: 12
features:
  price: true
recommender:
  model: whyrec.testing:shop_model
constraints:
  allowed_values:
    month: [3, 6, 9, 12]
explanation:
  max_users: 20
  methods: [profile, context]
