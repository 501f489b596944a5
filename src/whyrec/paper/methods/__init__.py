"""CountER, CountERText, the genetic search and the Gumbel-softmax method."""
