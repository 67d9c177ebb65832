"""Where something taught may lie. Proposals are quick and rough; `register` and `classify` judge them."""
