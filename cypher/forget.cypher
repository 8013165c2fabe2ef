// Erase a user for good. A tombstone keeps later imports and late events from bringing them back.
//
// Parameters  $user, who need not be known yet
// Request     everything: for a user whose node graphcf did not write. true deletes those
//             too. false deletes only what graphcf wrote, and the rest is never read. null is an
//             error then, and changes nothing.
// Columns     forgotten: whether there was such a user
WITH {everything: null} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'everything'
] OR date('unknown option ' + name) IS NULL)

CALL () { MATCH (lock:Graphcf) WHERE lock.version > 0 SET lock.version = lock.version }
OPTIONAL MATCH (user:User {userId: $user}) USING INDEX SEEK user:User(userId)
SET user.graphcfLock = true REMOVE user.graphcfLock // so that two writers take turns
WITH request, user, user IS NOT NULL AS forgotten, CASE
  WHEN user IS NULL THEN true
  WHEN NOT (user.graphcf IS NULL OR size(labels(user)) > 1
            OR any(name IN keys(user) WHERE NOT name STARTS WITH 'graphcf' AND
                   NOT name IN coalesce(user.graphcfAttributes, []) + 'userId')) THEN true
  WHEN request.everything IS NOT NULL THEN request.everything
  ELSE date('say whether to delete everything of this ' + labels(user)[0]) IS NULL
END AS everything

// A tombstone has a salted hash in place of the id. The user's ids as a visitor get one too.
CALL (request, user) {
  WITH coalesce(COLLECT {
    MATCH (tombstone:GraphcfTombstone) WHERE tombstone.label = 'User'
      AND tombstone.bases IS NOT NULL
    RETURN tombstone.bases LIMIT 1
  }[0], [half IN [1, 2] | toInteger((1 + rand()) * 2 ^ 30) - 1]) AS bases,
  COLLECT { MATCH (alias)-[:GRAPHCF_ALIAS]->(user) RETURN alias.visitor } AS visitors
  UNWIND visitors +
         toString(CASE WHEN $user IS :: FLOAT THEN toInteger($user) ELSE $user END) AS id
  WITH id, bases, [at IN range(0, size(id) - 1) |
    reduce(code = {hex: '', number: 0}, place IN range(1, 5) | last([
      digit IN range(0, 15) WHERE substring(id, at, 1) =~ '[\\x{' +
        left(code.hex + substring('0123456789ABCDEF', digit, 1) + '0000', 5) + '}-\\x{10FFFF}]' |
      {hex: code.hex + substring('0123456789ABCDEF', digit, 1), number: 16 * code.number + digit}
    ])).number] AS codes
  CREATE (tombstone:GraphcfTombstone {
    label: 'User', time: timestamp() / 1e3, bases: bases,
    fingerprint: [base IN bases |
      reduce(hash = 1, code IN codes | (hash * base + code) % 2147483647)]
  })
  WITH id CALL (id) {  // what an experiment has counted
    MATCH (tally:GraphcfTally {user: id, label: 'User'}) DELETE tally
  }
  MATCH (alias:GraphcfAlias {visitor: id})-[:GRAPHCF_ALIAS]->(:User)
  DETACH DELETE alias
}
CALL (user, everything) {  // so that `status` still counts the events since each fit
  WITH COUNT {
    MATCH (user)-[r:RATED|GRAPHCF_EVENT|GRAPHCF_REPLACED]->(item:Item)
    WHERE r.graphcf IS NOT NULL OR everything RETURN r
  } AS events
  MATCH (model:GraphcfGeneration)
  WHERE model.pattern = '(:User {userId})-[:RATED]->(:Item {itemId})'
  SET model.events = model.events - events
}
CALL (user, everything) {
  WITH * WHERE everything
  DETACH DELETE user
}
CALL (user, everything) {
  WITH * WHERE NOT everything
  CALL (user) {
    MATCH (user)-[r]-()
    WHERE (r.graphcf IS NOT NULL OR r.graphcfPart IS NOT NULL OR startNode(r):GraphcfPart)
    DELETE r
  }
  CALL (user) {
    MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
    SET r.graphcfReplaced = 'forgotten'
    SET r.graphcfMarkedTime = coalesce(r.timestamp, '')
  }
  CALL (user) { MATCH (user)-[r:TRUSTS]-() SET r.graphcfReplaced = 'forgotten' }
  FOREACH (name IN coalesce(user.graphcfAttributes, []) | REMOVE user[name])
  REMOVE user.graphcfAttributes
  SET user.graphcfErased = true
}
RETURN forgotten
