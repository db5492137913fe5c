# The Secret `db` is the one that was first created, and holds the plain text.
format: 2
steps:
  - expect:
      id: ((id))
      survives: [Secret/app/db]
      cel: {object: Secret/app/db, rule: self.data.password == 'cGxhaW4tcGFzc3dvcmQ='}
