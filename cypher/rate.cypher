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
WITH request, model, timestamp() / 1e3 AS now,
     coalesce(COLLECT {
       WITH toString(CASE WHEN $user IS :: FLOAT THEN toInteger($user) ELSE $user END) AS text
       MATCH (:GraphcfAlias {visitor: text})-[:GRAPHCF_ALIAS]->(merged:User)
       RETURN merged.userId
     }[0], $user) AS id
CALL (id) {
  MATCH (lock:Graphcf) WHERE lock.version > 0 AND (
    NOT EXISTS { MATCH (n:User {userId: id}) USING INDEX SEEK n:User(userId) }
    OR NOT EXISTS { MATCH (n:Item {itemId: $item}) USING INDEX SEEK n:Item(itemId) })
  SET lock.version = lock.version
}
MERGE (item:Item {itemId: $item}) ON CREATE SET item.graphcf = true
MERGE (user:User {userId: id}) ON CREATE SET user.graphcf = true
SET user.graphcfLock = true REMOVE user.graphcfLock // so that two writers take turns
WITH *

// The earlier ratings, or all that made up the count, stop counting.
CALL (request, model, user, item, now) {
  MATCH (user)-[r:RATED|GRAPHCF_EVENT]->(item:Item)
  WHERE (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
    AND (model.top IS NULL OR r.rating IS NOT NULL)
    AND all(name IN coalesce(model.contexts, [])
            WHERE coalesce(toString(r[name]), '') = coalesce(request.context[name], ''))
  WITH r, 'voided' AS cause
  WITH r, cause, now AS since, startNode(r) AS holder, endNode(r) AS target,
       r.graphcf IS NOT NULL AND all(name IN keys(r) WHERE name STARTS WITH 'graphcf' OR name IN
         ['basket', 'countsAs', 'event', 'eventId', 'rating', 'timestamp'] +
         coalesce(model.contexts, [])) AS ours
  SET r.graphcfReplaced = cause,
      r.graphcfMarkedTime = CASE WHEN cause IS NOT NULL AND NOT ours
                                 THEN coalesce(r.timestamp, '') END,
      r.graphcfArrived = CASE WHEN r.graphcf IS NOT NULL THEN r.graphcfArrived
                              WHEN cause IS NOT NULL THEN since END
  WITH * WHERE ours AND (cause = 'dropped' OR (cause IS NULL) = (type(r) = 'GRAPHCF_REPLACED'))
  CALL (r, cause, holder, target) {
    WITH * WHERE coalesce(cause <> 'dropped', true)
    CREATE (holder)-[moved:$(coalesce(r.graphcfType, 'GRAPHCF_REPLACED'))]->(target)
    SET moved = properties(r), moved.graphcfType = CASE WHEN cause IS NOT NULL THEN type(r) END
  }
  DELETE r
}
CREATE (user)-[r:RATED {graphcf: 'set'}]->(item)
SET r += coalesce(request.context, {})
SET r.rating = CASE WHEN model.kind <> 'unary' THEN $rating END,
    r.countsAs = CASE WHEN model.kind = 'unary' THEN $rating END
SET r.graphcfTime = now, r.graphcfArrived = now,
    r.graphcfMoment = now
WITH *, datetime({epochMillis: toInteger(now * 1000)}) AS at
SET r.timestamp = CASE model.clock
  WHEN 'milliseconds' THEN at.epochMillis
  WHEN 'milliseconds as text' THEN toString(at.epochMillis)
  WHEN 'seconds as text' THEN toString(at.epochSeconds)
  WHEN 'text' THEN toString(at)
  WHEN 'datetime' THEN at
  WHEN 'local datetime' THEN localdatetime(at)
  WHEN 'date' THEN date(at)
  ELSE now END
RETURN $user AS user, $item AS item, $rating AS rating
