tuning:
  trials: 10            # in each study, those of earlier runs included
  max_users: 20         # whose validation recommendations the explainers are tuned on
  size_discount: 0.9    # a verified explanation is worth this to the power of (size - 1)
