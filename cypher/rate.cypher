// Set a user's rating of an item, or their count. Either may be new. Safe to run twice.
//
// Parameters  $model, $user, $item, $rating
// Request     optional: context: {name: text}. The pair's ratings in other contexts stay.
// Columns     user, item, rating. There is no row, and no change, if the rating is off the scale.
WITH {context: {}} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'context'
] OR date('unknown option ' + name) IS NULL)

MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
WHERE model.bottom <= $rating <= coalesce(model.top, Inf)
CALL () {
  MATCH (lock:Graphcf) WHERE lock.version IN [1, 2] AND (NOT EXISTS { MATCH (n:User {userId: $user}) USING INDEX SEEK n:User(userId) }
     OR NOT EXISTS { MATCH (n:Item {itemId: $item}) USING INDEX SEEK n:Item(itemId) })
  SET lock.version = lock.version
}
MERGE (user:User {userId: $user})
MERGE (item:Item {itemId: $item})
SET user.graphcfLock = true REMOVE user.graphcfLock // so that two writers take turns

// The earlier ratings, or all that made up the count, stop counting.
WITH request, model, user, item
CALL (request, model, user, item) {
  MATCH (user)-[r:RATED]->(item:Item)
  WHERE r.graphcfReplaced IS NULL AND (model.top IS NULL OR r.rating IS NOT NULL)
    AND all(name IN coalesce(model.contexts, [])
            WHERE coalesce(toString(r[name]), '') = coalesce(request.context[name], ''))
  WITH startNode(r) AS holder, r, item, 'set' AS cause, model.top IS NULL AS counts,
       r.graphcf IS NOT NULL AND all(name IN keys(r) WHERE name STARTS WITH 'graphcf' OR name IN
         ['basket', 'countsAs', 'event', 'eventId', 'rating', 'timestamp'] + coalesce(model.contexts, [])) AS ours
  SET r.graphcfReplaced = cause
  FOREACH (_ IN CASE WHEN NOT ours AND counts THEN [1] END | SET r.countsAs = coalesce(r.countsAs, 0))
  FOREACH (_ IN CASE WHEN ours AND cause <> 'corrected' THEN [1] END |
    CREATE (holder)-[past:GRAPHCF_REPLACED]->(item)
    SET past = properties(r), past.graphcfType = coalesce(r.graphcfType, type(r)))
  FOREACH (_ IN CASE WHEN ours THEN [1] END | DELETE r)
}
CREATE (user)-[r:RATED {graphcf: 'set'}]->(item)
SET r += coalesce(request.context, {})
SET r.rating = CASE WHEN model.kind <> 'unary' THEN $rating END,
    r.countsAs = CASE WHEN model.kind = 'unary' THEN $rating END
SET r.graphcfTime = timestamp() / 1e3
SET r.timestamp = [at IN [datetime({epochMillis: timestamp()})] | CASE model.clock
  WHEN 'milliseconds' THEN timestamp() WHEN 'milliseconds as text' THEN toString(timestamp())
  WHEN 'seconds as text' THEN toString(timestamp() / 1000) WHEN 'text' THEN toString(at)
  WHEN 'datetime' THEN at WHEN 'local datetime' THEN localdatetime(at) WHEN 'date' THEN date(at)
  ELSE timestamp() / 1e3 END][0]
RETURN $user AS user, $item AS item, $rating AS rating
