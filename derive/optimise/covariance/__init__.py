"""The method for an unknown covariance or precision matrix, alone or with a mean."""
