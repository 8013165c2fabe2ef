// Set a user's rating of an item, or their count. Either may be new. Safe to run twice.
//
// Parameters  $model, $user, $item, $rating
// Request     optional: context: {name: text}. The pair's ratings in other contexts stay.
// Columns     user, item, rating. There is no row, and no change, if the rating is off the scale.
WITH {context: {}} AS request
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
WHERE model.bottom <= $rating <= coalesce(model.top, Inf)

// Without a uniqueness constraint, only a lock keeps two writers from both adding a node.
CALL (model) {
  MATCH (lock:Graphcf {version: model.version})
  WHERE NOT EXISTS { MATCH (n:User {userId: $user}) USING INDEX SEEK n:User(userId) }
     OR NOT EXISTS { MATCH (n:Item {itemId: $item}) USING INDEX SEEK n:Item(itemId) }
  SET lock.version = lock.version
}
MERGE (user:User {userId: $user})
MERGE (item:Item {itemId: $item})
SET user.graphcfLock = true REMOVE user.graphcfLock // so that two writers take turns
WITH request, model, user, item, COLLECT {
  MATCH (user)-[r:RATED]->(item)
  WHERE all(name IN coalesce(model.contexts, []) WHERE coalesce(toString(r[name]), '') = coalesce(request.context[name], ''))
  RETURN r
} AS found
CALL (request, user, item, found) {
  UNWIND found AS r RETURN r
UNION ALL
  UNWIND CASE size(found) WHEN 0 THEN 1 END AS once
  CREATE (user)-[r:RATED]->(item) SET r += request.context RETURN r
}

// The latest relationship takes the value.
WITH model, r ORDER BY r.timestamp IS NULL, r.timestamp DESC
WITH model, collect(r) AS all
WITH model, all[0] AS r, all[1..] AS others,
     CASE model.clock
       WHEN 'seconds' THEN timestamp() / 1000 WHEN 'milliseconds' THEN timestamp()
       WHEN 'datetime' THEN datetime() WHEN 'local datetime' THEN localdatetime()
       WHEN 'date' THEN date() WHEN 'text' THEN toString(datetime()) END AS now
SET r.rating = CASE model.kind WHEN 'unary' THEN r.rating ELSE $rating END
SET r.countsAs = CASE WHEN model.kind = 'unary' AND $rating <> 1 THEN $rating END
SET r.timestamp = CASE WHEN now IS NULL OR now < r.timestamp THEN r.timestamp ELSE now END

// Earlier purchases stay, and stop counting. An earlier rating stays if its time says that it is.
WITH model, others, r.timestamp AS newest
CALL (model, others, newest) {
  UNWIND others AS r
  FOREACH (_ IN CASE WHEN model.top IS NULL THEN [1] END | SET r.countsAs = 0)
  WITH r WHERE model.top IS NOT NULL AND NOT coalesce(r.timestamp < newest, false)
  DELETE r
}
RETURN $user AS user, $item AS item, $rating AS rating
