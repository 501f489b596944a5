evaluation:
  by_meaning: false     # also score explanations against reviews by embedding similarity
  resamples: 1000       # of users, for each interval
  report_users: 100     # the most that report.html shows
  audit_users: null     # a seeded sample for the audit, or all; null goes by the size of the run
  audit_by: []          # columns of the users, whose groups get the audit's figures too
  paper: null           # whose figures stand beside ours: cell_phones, cds, yelp, yelp_text, yelp_tabular

report:
  user_ids: false       # show your own users' ids in report.html, in place of Customer 1, Customer 2
