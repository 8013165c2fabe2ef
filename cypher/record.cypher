// Add an event to those of a user and an item. Either may be new. With an id or a basket, it is
// safe to run twice.
//
// Parameters  $model, $user, $item
// Request     optional: event: a type such as 'view'   amount   rating   time: seconds since 1970
//             basket   id   context: {name: text}
// Columns     added: false for a retry. There is no row, and no change, if a rating is off the
//             scale, or if the event is from before its user was forgotten.
WITH {event: null, amount: 1, id: null} AS request
// A misspelt option is an error. Cypher can raise one only through a function that fails.
WITH request WHERE all(name IN keys(request) WHERE name IN [
  'event', 'amount', 'rating', 'time', 'basket', 'id', 'context'
] OR date('unknown option ' + name) IS NULL)

MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
WHERE request.rating IS NULL OR model.bottom <= request.rating <= model.top
WITH request, model, timestamp() / 1e3 AS now,
     coalesce(COLLECT {
       WITH toString(CASE WHEN $user IS :: FLOAT THEN toInteger($user) ELSE $user END) AS text
       MATCH (:GraphcfAlias {visitor: text})-[:GRAPHCF_ALIAS]->(merged:User)
       RETURN merged.userId
     }[0], $user) AS id,
     // The type, in a spelling that the model knows.
     CASE WHEN model[toLower('event ' + request.event)] IS NOT NULL THEN request.event
     ELSE coalesce([
       synonym IN [entry IN model.synonyms | split(entry, '=')]
       WHERE reduce(letters = toLower(request.event), sign IN split('_-. ', '') |
                    replace(letters, sign, '')) IN [synonym[0], synonym[0] + 's'] | synonym[1]
     ][0], trim(request.event)) END AS event
WITH *, coalesce(request.time / CASE WHEN request.time < 1e11 THEN 1.0 ELSE 1e3 END, now) AS time
WHERE NOT EXISTS {
  MATCH (tombstone:GraphcfTombstone) WHERE tombstone.label = 'User'
    AND tombstone.time >= time AND request.time >= 1e8
  WITH collect(tombstone) AS later WHERE size(later) > 0
  UNWIND CASE WHEN id = $user THEN [id] ELSE [id, $user] END AS either
  WITH later, toString(CASE WHEN either IS :: FLOAT THEN toInteger(either) ELSE either END) AS text
  WITH later, [at IN range(0, size(text) - 1) |
    reduce(code = {hex: '', number: 0}, place IN range(1, 5) | last([
      digit IN range(0, 15) WHERE substring(text, at, 1) =~ '[\\x{' +
        left(code.hex + substring('0123456789ABCDEF', digit, 1) + '0000', 5) + '}-\\x{10FFFF}]' |
      {hex: code.hex + substring('0123456789ABCDEF', digit, 1), number: 16 * code.number + digit}
    ])).number] AS codes
  UNWIND later AS tombstone
  WITH tombstone WHERE tombstone.fingerprint =
    [base IN tombstone.bases |
     reduce(hash = 1, code IN codes | (hash * base + code) % 2147483647)]
  RETURN tombstone
}
CALL (id) {
  MATCH (lock:Graphcf) WHERE lock.version > 0 AND (
    NOT EXISTS { MATCH (n:User {userId: id}) USING INDEX SEEK n:User(userId) }
    OR NOT EXISTS { MATCH (n:Item {itemId: $item}) USING INDEX SEEK n:Item(itemId) })
  SET lock.version = lock.version
}
MERGE (item:Item {itemId: $item}) ON CREATE SET item.graphcf = true
MERGE (user:User {userId: id}) ON CREATE SET user.graphcf = true
SET user.graphcfLock = true REMOVE user.graphcfLock // so that two writers take turns

// A live event of the same type is a retry if it has this id, or else this basket and amount.
WITH *, toLower(coalesce(event, '')) AS spelling, coalesce(request.amount, 1) AS units
WITH request, model, user, item, now, time, event, units, NOT EXISTS {
  MATCH (user)-[r:RATED|GRAPHCF_EVENT|GRAPHCF_REPLACED]->(item:Item)
  WHERE coalesce(r.graphcfType, type(r)) IN ['RATED', 'GRAPHCF_EVENT']
  WITH *, toLower(coalesce(toStringOrNull(r.event), '')) AS name,
       toFloatOrNull(r.rating) AS value
  WITH *, CASE WHEN model.top IS NOT NULL THEN value END AS rating,
       toFloatOrNull(coalesce(r.countsAs, CASE model.kind WHEN 'counts' THEN value END, 1))
         AS amount
  WITH *, CASE WHEN rating IS NOT NULL THEN ['rating', false] ELSE [
            coalesce(abs(model['event ' + name]), name),
            coalesce(model['event ' + name], 1) < 0 OR amount < 0
          ] END AS type
  WHERE r.graphcf = 'recorded' AND CASE
    WHEN request.id IS NOT NULL THEN r.eventId = request.id
      OR toString(r.eventId) = toString(request.id)
    ELSE (abs(amount) = abs(units) OR rating IS NOT NULL) AND (r.basket = request.basket
      OR toString(r.basket) = toString(request.basket))
  END AND type = CASE WHEN request.rating IS NOT NULL THEN ['rating', false] ELSE [
      coalesce(abs(model['event ' + spelling]), spelling),
      coalesce(model['event ' + spelling], 1) < 0 OR units < 0
    ] END
  RETURN r
} AS added
CALL (request, model, user, item, now, time, event, units, added) {
  WITH * WHERE added
  CREATE (user)-[r:$(CASE WHEN request.rating IS NOT NULL OR event IS NULL AND model.top IS NULL
    THEN 'RATED' ELSE 'GRAPHCF_EVENT' END)]->(item)
  SET r.graphcf = 'recorded'
  SET r += coalesce(request.context, {})
  SET r.event = event
  SET r.rating = request.rating
  SET r.basket = request.basket
  SET r.eventId = request.id
  SET r.rating = CASE model.kind WHEN 'counts' THEN units
                                 ELSE r.rating END,
      r.countsAs = CASE WHEN model.kind <> 'counts' THEN units END
  SET r.graphcfTime = time, r.graphcfArrived = now,
      r.graphcfMoment = CASE WHEN time < now THEN time ELSE now END
  WITH *, datetime({epochMillis: toInteger(time * 1000)}) AS at
  SET r.timestamp = CASE model.clock
    WHEN 'milliseconds' THEN at.epochMillis
    WHEN 'milliseconds as text' THEN toString(at.epochMillis)
    WHEN 'seconds as text' THEN toString(at.epochSeconds)
    WHEN 'text' THEN toString(at)
    WHEN 'datetime' THEN at
    WHEN 'local datetime' THEN localdatetime(at)
    WHEN 'date' THEN date(at)
    ELSE time END
  WITH *
  CALL (model, event, time, now) {  // What is due goes by the day of the latest event.
    WITH CASE WHEN time < now THEN time ELSE now END AS latest
    WHERE model[toLower('event ' + coalesce(event, ''))] IS NOT NULL
    MATCH (each:GraphcfGeneration {pattern: model.pattern})
    WHERE floor(latest / 86400) > floor(coalesce(each.latest, 0) / 86400)
    SET each.latest = latest
  }
  WITH model, user, item, now
  // Decide which of the pair's events count.
  CALL (model, user, item, now) {
    MATCH (user)-[r:RATED|GRAPHCF_EVENT|GRAPHCF_REPLACED]->(item:Item)
    WHERE coalesce(r.graphcfType, type(r)) IN ['RATED', 'GRAPHCF_EVENT']
    WITH *, toLower(coalesce(toStringOrNull(r.event), '')) AS name,
         toFloatOrNull(r.rating) AS value
    WITH *, CASE WHEN model.top IS NOT NULL THEN value END AS rating,
         toFloatOrNull(coalesce(r.countsAs, CASE model.kind WHEN 'counts' THEN value END, 1))
           AS amount
    WITH *, CASE WHEN rating IS NOT NULL THEN ['rating', false] ELSE [
              coalesce(abs(model['event ' + name]), name),
              coalesce(model['event ' + name], 1) < 0 OR amount < 0
            ] END AS type
    WITH r, type, rating, r.timestamp AS time,
         CASE WHEN r.timestamp <> r.graphcfMarkedTime THEN null ELSE r.graphcf END AS origin,
         CASE WHEN (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
              THEN null ELSE r.graphcfReplaced END AS cause
    WITH *, coalesce(origin IN ['recorded', 'set', 'unrated'], false) AS live,
         coalesce(r.graphcfTime,
           CASE WHEN time < 1e11 THEN time + 0.0
                WHEN toFloatOrNull(time) < 1e11 THEN toFloat(time)
                ELSE coalesce(toFloatOrNull(time),
                  datetime(replace(toString(nullIf(time, '')), ' ', 'T')).epochMillis) / 1e3 END
         ) AS seconds
    WITH *, CASE WHEN seconds % 86400 = 0 AND seconds > 1e8 THEN seconds + 43200 END AS noon
    WITH *, CASE WHEN live THEN seconds ELSE coalesce(noon, seconds) END AS date,
         CASE WHEN live THEN coalesce(r.graphcfArrived, seconds)
              WHEN origin IS NULL AND cause IS NULL THEN now ELSE r.graphcfArrived END AS arrived
    WITH *, coalesce(r.graphcfMoment, date, -Inf) AS moment,
         [coalesce(arrived, -Inf), coalesce(r.graphcfWrite, 0)] AS arrival
    WHERE coalesce(cause, 'voided') IN ['voided', 'superseded']  // any other cause is final
       OR origin = 'unrated' AND cause <> 'undone'
    WITH collect({
      r: r, origin: origin, cause: cause, type: type, rated: rating IS NOT NULL,
      date: date, arrived: arrived, moment: moment, timed: live OR r.graphcfMoment IS NOT NULL,
      dated: r.graphcfMoment IS NULL OR coalesce(moment <> arrived OR date > arrived, false),
      context: [name IN coalesce(model.contexts, []) | coalesce(toString(r[name]), '')],
      turn: [moment, coalesce(seconds, -Inf), live] + arrival,
      precedence: [moment, NOT live, coalesce(seconds, -Inf)] + arrival
    }) AS events

    // A removal voids all that came before it, and a set count all of its context. A rating
    // voids the earlier ratings of its context, unless their times tell a reader the order.
    WITH events, [reset IN events WHERE reset.origin IN ['unrated', 'set']
                                     OR reset.origin IS NOT NULL AND reset.rated] AS resets
    WITH [event IN events | event {.*, voided: event.origin = 'unrated' OR any(reset IN resets WHERE
      (reset.origin = 'unrated' OR reset.context = event.context AND
        (NOT reset.rated OR event.rated AND (reset.timed OR event.timed)))
      AND CASE
        // One of the owner's counts if it was written after the reset, or is dated after it.
        WHEN event.origin IS NULL
          THEN reset.arrived >= event.arrived AND NOT reset.moment < event.moment <= event.arrived
        WHEN reset.rated THEN event.precedence < reset.precedence
        ELSE event.turn < reset.turn END
    )}] AS events

    // An imported row supersedes the live events of its type within 26 hours, up to the start of
    // its import. With no date, it supersedes all that arrived before it.
    WITH events, [row IN events WHERE row.origin = 'imported' AND NOT row.voided] AS imported
    UNWIND events AS event
    WITH event.r AS r, event.cause AS before, CASE
      WHEN event.origin IN ['recorded', 'set'] AND NOT event.rated AND any(row IN imported WHERE
        row.type = event.type AND CASE WHEN NOT row.dated THEN row.arrived > event.arrived
          ELSE event.origin = 'recorded' AND row.arrived > event.date
               AND abs(row.date - event.date) <= 26 * 3600 END) THEN 'superseded'
      WHEN event.voided THEN 'voided' END AS cause
    WHERE coalesce(cause, '') <> coalesce(before, '')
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
}
RETURN added
