// Add an event to those of a user and an item. Either may be new. With an id it is safe to run twice.
//
// Parameters  $model, $user, $item
// Request     optional: event: a type such as 'view'   amount   rating   time: seconds since 1970
//             basket   id   context: {name: text}
// Columns     added: false if the id had come before. There is no row if a rating is off the scale.
WITH {event: null, amount: 1, id: null} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'event', 'amount', 'rating', 'time', 'basket', 'id', 'context'
] OR date('unknown option ' + name) IS NULL)

MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
WHERE request.rating IS NULL OR model.bottom <= request.rating <= model.top
CALL () {
  MATCH (lock:Graphcf) WHERE lock.version IN [1, 2] AND (NOT EXISTS { MATCH (n:User {userId: $user}) USING INDEX SEEK n:User(userId) }
     OR NOT EXISTS { MATCH (n:Item {itemId: $item}) USING INDEX SEEK n:Item(itemId) })
  SET lock.version = lock.version
}
MERGE (user:User {userId: $user})
MERGE (item:Item {itemId: $item})
SET user.graphcfLock = true REMOVE user.graphcfLock // so that two writers take turns
WITH request, model, user, item, NOT EXISTS {
  MATCH (user)-[r:RATED|GRAPHCF_REPLACED]->(item:Item)
  WHERE r.eventId = request.id RETURN r
} AS added, coalesce(toInteger(request.time * 1000), timestamp()) AS millis
CALL (request, model, user, item, added, millis) {
  WITH * WHERE added
  CREATE (user)-[r:RATED {graphcf: 'recorded'}]->(item)
  SET r += coalesce(request.context, {})
  SET r.event = request.event
  SET r.rating = request.rating
  SET r.basket = request.basket
  SET r.eventId = request.id
  SET r.rating = CASE model.kind WHEN 'counts' THEN coalesce(request.amount, 1) ELSE r.rating END,
      r.countsAs = CASE WHEN model.kind <> 'counts' THEN coalesce(request.amount, 1) END
  SET r.graphcfTime = millis / 1e3
  SET r.timestamp = [at IN [datetime({epochMillis: millis})] | CASE model.clock
    WHEN 'milliseconds' THEN millis WHEN 'milliseconds as text' THEN toString(millis)
    WHEN 'seconds as text' THEN toString(millis / 1000) WHEN 'text' THEN toString(at)
    WHEN 'datetime' THEN at WHEN 'local datetime' THEN localdatetime(at) WHEN 'date' THEN date(at)
    ELSE millis / 1e3 END][0]
}
RETURN added
