// Give a visitor's events, past and future, to an account, which may be new. Safe to run twice.
//
// Parameters  $model, $user: the visitor, $into: the account
// Columns     events: how many were moved. There is no row if the visitor is no user (any more).
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
CALL () { MATCH (lock:Graphcf) WHERE lock.version > 0 SET lock.version = lock.version }
MATCH (visitor:User {userId: $user}) USING INDEX SEEK visitor:User(userId)
WITH *, timestamp() / 1e3 AS now,
     coalesce(COLLECT {
       WITH toString(CASE WHEN $into IS :: FLOAT THEN toInteger($into) ELSE $into END) AS text
       MATCH (:GraphcfAlias {visitor: text})-[:GRAPHCF_ALIAS]->(merged:User)
       RETURN merged.userId
     }[0], $into) AS id
WHERE id <> $user AND $user = coalesce(COLLECT {
  WITH toString(CASE WHEN $user IS :: FLOAT THEN toInteger($user) ELSE $user END) AS text
  MATCH (:GraphcfAlias {visitor: text})-[:GRAPHCF_ALIAS]->(merged:User)
  RETURN merged.userId
}[0], $user)
SET visitor.graphcfLock = true REMOVE visitor.graphcfLock // so that two writers take turns
MERGE (account:User {userId: id}) ON CREATE SET account.graphcf = true
SET account.graphcfLock = true REMOVE account.graphcfLock // so that two writers take turns
CREATE (:GraphcfAlias {
  visitor: toString(CASE WHEN $user IS :: FLOAT THEN toInteger($user) ELSE $user END)
})-[:GRAPHCF_ALIAS]->(account)
WITH *
CALL (visitor, account) {
  MATCH (alias)-[old:GRAPHCF_ALIAS]->(visitor)
  CREATE (alias)-[:GRAPHCF_ALIAS]->(account) DELETE old
}

// The owner's relationships stay where they are, and the account gets a copy of each that counts.
CALL (visitor, account) {
  WITH visitor AS user
  MATCH (user)-[r:RATED|GRAPHCF_EVENT|GRAPHCF_REPLACED]->(item:Item)
  WHERE r.graphcf IS NOT NULL OR (r.graphcfReplaced IS NULL OR r.timestamp <> r.graphcfMarkedTime)
  CREATE (account)-[copy:$(type(r))]->(item)
  SET copy = properties(r), copy.graphcf = coalesce(r.graphcf, 'merged')
  RETURN count(*) AS events, collect(DISTINCT item) AS items
}
CALL (visitor) {
  WITH visitor AS user, NOT (visitor.graphcf IS NULL OR size(labels(visitor)) > 1
     OR any(name IN keys(visitor) WHERE NOT name STARTS WITH 'graphcf' AND
            NOT name IN coalesce(visitor.graphcfAttributes, []) + 'userId')) AND NOT EXISTS {
    MATCH (visitor)-[r]-()
    WHERE NOT (r.graphcf IS NOT NULL OR r.graphcfPart IS NOT NULL OR startNode(r):GraphcfPart)
      AND NOT coalesce(r.graphcfType, type(r)) IN ['RATED', 'GRAPHCF_EVENT']
  } AS everything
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
      SET r.graphcfReplaced = 'merged'
      SET r.graphcfMarkedTime = coalesce(r.timestamp, '')
    }
    CALL (user) { MATCH (user)-[r:TRUSTS]-() SET r.graphcfReplaced = 'merged' }
    FOREACH (name IN coalesce(user.graphcfAttributes, []) | REMOVE user[name])
    REMOVE user.graphcfAttributes
    SET user.graphcfErased = true
  }
}
CALL (model, account, items, now) {
  UNWIND items AS item WITH item, account AS user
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
RETURN events
