"""The API's requests and answers, which the client and a worker's context share."""
