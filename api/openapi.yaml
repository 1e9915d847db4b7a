openapi: 3.1.0
info:
  title: SRELens API
  version: "1"
  license: {name: Apache-2.0, identifier: Apache-2.0}
  description: |
    Grafana or srelens serve signs the caller in; no route takes a user or an org. Routes under /admin need the Admin role.
    Times are RFC 3339. Optional fields are left out when empty. Requests may hold no unknown field.
    Text from a model or from telemetry is untrusted.
servers:
  - url: /api/plugins/srelens-app/resources/v1
    description: The plugin, under Grafana's address.
  - url: /api/v1
    description: srelens serve. It also has the routes that are tagged serve.

paths:
  /chat:
    post:
      summary: Ask a question. The run goes on if the connection closes.
      parameters: [$ref: "#/components/parameters/IdempotencyKey"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [question]
              properties:
                question: {type: string, maxLength: 16000}
                conversation_id: {type: string, description: Continues this conversation.}
                timezone: {$ref: "#/components/schemas/Timezone"}
                context: {$ref: "#/components/schemas/Context"}
                replace_context: {$ref: "#/components/schemas/ReplaceContext"}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Error"}
  /investigate:
    post:
      summary: Diagnose without a model. Costs a request and no tokens.
      description: "Streams events for `Accept: text/event-stream`; otherwise waits and returns the report."
      parameters: [$ref: "#/components/parameters/IdempotencyKey"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                from: {type: string, description: "RFC 3339, epoch ms, 09:50 or now-1h. Without it, the incident is searched for."}
                to: {type: string}
                service: {type: string}
                scope: {$ref: "#/components/schemas/Scope"}
                context: {$ref: "#/components/schemas/Context", description: "Fills in what the fields above leave out. Its alert's labels, or its panel's queries and variables, may name the service and scope."}
                replace_context: {$ref: "#/components/schemas/ReplaceContext"}
                conversation_id: {type: string}
                timezone: {$ref: "#/components/schemas/Timezone"}
      responses:
        "200":
          description: The run's events, or its report.
          content:
            text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Report"
                  - {type: object, properties: {conversation_id: {type: string}}}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Error"}
  /runs/{id}/events:
    parameters: [$ref: "#/components/parameters/ID"]
    get:
      summary: Follow a run from any replica. Events last 15 minutes past its end; after that, read the conversation.
      parameters:
        - {name: Last-Event-ID, in: header, schema: {type: integer}}
        - {name: after, in: query, schema: {type: integer}, description: The same as Last-Event-ID.}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        default: {$ref: "#/components/responses/Error"}
  /runs/{id}/cancel:
    parameters: [$ref: "#/components/parameters/ID"]
    post:
      summary: Stop a run. Its stream still ends with done.
      responses: &noContent
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}

  /conversations:
    get:
      summary: The caller's conversations, pinned first, then the latest.
      parameters:
        - {name: q, in: query, schema: {type: string}, description: "Words that must all occur in the title, questions or answers."}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Offset"
      responses: &page
        "200": {description: One page., content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}:
    parameters: [$ref: "#/components/parameters/ID"]
    get:
      summary: A whole conversation, if the caller may still read its sources.
      responses: &conversation
        "200": {description: The conversation., content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      summary: Rename, pin or unpin. A pinned conversation outlasts retention.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {title: {type: string, maxLength: 200}, pinned: {type: boolean}}}
      responses: *noContent
    delete:
      summary: Delete it, stop its run and revoke its link.
      responses: *noContent
  /conversations/{id}/export:
    parameters: [$ref: "#/components/parameters/ID"]
    get:
      summary: The conversation as Markdown, or as a post-mortem draft.
      parameters: &exportParameters
        - {name: format, in: query, schema: {enum: [markdown, postmortem], default: markdown}}
        - {name: timezone, in: query, schema: {$ref: "#/components/schemas/Timezone"}}
      responses: &export
        "200": {description: A file to save., content: {text/markdown: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}/turns/{turn}/feedback:
    parameters: [$ref: "#/components/parameters/ID", $ref: "#/components/parameters/Turn"]
    put:
      summary: Mark a turn's diagnosis right or wrong, and note the real cause.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Feedback"}}}}
      responses: *noContent
  /conversations/{id}/turns/{turn}/check:
    parameters: [$ref: "#/components/parameters/ID", $ref: "#/components/parameters/Turn"]
    post:
      summary: Check again. Reruns the turn's queries for now, without a model, as a new turn.
      parameters: [$ref: "#/components/parameters/IdempotencyKey"]
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}/turns/{turn}/proposals/{step}:
    parameters:
      - $ref: "#/components/parameters/ID"
      - $ref: "#/components/parameters/Turn"
      - {name: step, in: path, required: true, schema: {type: string}, description: The id of the step that holds the proposal.}
    put:
      summary: Record what became of a proposal.
      description: |
        The browser puts `applying`, which is refused once the proposal is decided; sends the write to Grafana itself; and puts `applied`.
        If that last request is lost, SRELens finds out from the dashboard.
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [state], properties: {state: {enum: [applying, applied, discarded]}}}}}
      responses: *noContent
  /conversations/{id}/panels:
    parameters: [$ref: "#/components/parameters/ID"]
    post:
      summary: Propose a chart of metrics from the evidence as a panel of a dashboard, without a model.
      parameters: [$ref: "#/components/parameters/IdempotencyKey"]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [evidence, dashboard], properties: {evidence: {type: string, description: Such as E1.}, dashboard: {type: string, description: A uid.}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}/share:
    parameters: [$ref: "#/components/parameters/ID"]
    post:
      summary: Make the read-only link's token, or return the one there is.
      responses:
        "200": {description: The token., content: {application/json: {schema: {type: object, required: [token], properties: {token: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Revoke the link.
      responses: *noContent
  /shared/{token}:
    parameters: [{name: token, in: path, required: true, schema: {type: string}}]
    get:
      summary: A colleague's conversation, for those in the org who may read its sources.
      responses: *conversation

  /alerts:
    post:
      summary: Grafana Alerting's or Alertmanager's webhook, from an allowed service account. Answers at once.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [alerts], description: Unknown fields are ignored. At most 8 MiB., properties: {alerts: {type: array, maxItems: 10000, items: {type: object}}}}}}}
      responses:
        "202":
          description: How many alert groups were accepted, were repeats, were dropped, or have resolved.
          content: {application/json: {schema: {type: object, properties: {accepted: {type: integer}, repeated: {type: integer}, dropped: {type: integer}, resolved: {type: integer}}}}}
        default: {$ref: "#/components/responses/Error"}
  /investigations:
    get:
      summary: Investigations whose sources the caller may read, the latest first.
      parameters:
        - {name: q, in: query, schema: {type: string}}
        - {name: alert, in: query, schema: {type: string}, description: Only those with this alert key.}
        - {name: service, in: query, schema: {type: string}, description: "Asked about, alerted on or blamed."}
        - {name: kind, in: query, schema: {type: string}, description: The fault's kind.}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/InvestigationStatus"}}
        - {name: label, in: query, schema: {type: array, items: {type: string}}, description: "An alert's label, as NAME=VALUE."}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Offset"
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/InvestigationPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /investigations/{id}:
    parameters: [$ref: "#/components/parameters/ID"]
    get:
      summary: One investigation, with its turns.
      responses:
        "200": {description: The investigation., content: {application/json: {schema: {$ref: "#/components/schemas/Investigation"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: For an administrator, or whoever started it. It is no longer offered as similar.
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /investigations/{id}/case:
    parameters: [$ref: "#/components/parameters/ID"]
    get:
      summary: An investigation whose cause is known, as a line of the cases.jsonl that srelens eval reads.
      responses:
        "200":
          description: The line.
          content:
            application/json:
              schema:
                type: object
                required: [case, from, to, root_cause_service]
                properties: {case: {type: string}, fault: {type: string}, from: {type: string}, to: {type: string}, baseline_from: {type: string}, baseline_to: {type: string}, root_cause_service: {type: [string, "null"]}}
        default: {$ref: "#/components/responses/Error"}
  /investigations/{id}/resolution:
    parameters: [$ref: "#/components/parameters/ID"]
    put:
      summary: Record what fixed it. An empty text takes that back.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string, maxLength: 2000}}}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /investigations/{id}/feedback:
    parameters: [$ref: "#/components/parameters/ID"]
    put:
      summary: Mark its leading diagnosis right or wrong.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Feedback"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /investigations/{id}/continue:
    parameters: [$ref: "#/components/parameters/ID"]
    post:
      summary: Copy its turns into a new conversation of the caller's. Diagnoses of the same incident that are made there are added to it.
      responses:
        "200": {description: The new conversation., content: {application/json: {schema: {type: object, required: [conversation_id], properties: {conversation_id: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /investigations/{id}/check:
    parameters: [$ref: "#/components/parameters/ID"]
    post:
      summary: Repeat its leading diagnosis for now, or try again if an alert's diagnosis failed.
      responses:
        "202": {description: "While an alert fires, or after a failure: queued, to run as the alert's account. Once a minute."}
        "204": {description: "Otherwise: done, under the caller's rights and quota. The check is its last turn."}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Error"}
  /investigations/{id}/annotation:
    parameters: [$ref: "#/components/parameters/ID"]
    post:
      summary: Propose to mark the incident on a dashboard, without a model. Nothing is written or stored.
      requestBody: {content: {application/json: {schema: {type: object, properties: {dashboard: {type: string, description: "The uid of one that the caller may edit. Without it, the annotation is for the whole org."}}}}}}
      responses:
        "200":
          description: The proposal. It is applied if the dashboard has this very annotation.
          content: {application/json: {schema: {type: object, required: [proposal, state], properties: {proposal: {$ref: "#/components/schemas/Proposal"}, state: {enum: [pending, applied]}}}}}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Error"}
  /dashboards:
    get:
      summary: Up to 5,000 dashboards that the caller may edit, to make a proposal for.
      responses:
        "200":
          description: The dashboards.
          content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {type: object, required: [uid, title], properties: {uid: {type: string}, title: {type: string}}}}}}}}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Error"}
  /investigations/{id}/export:
    parameters: [$ref: "#/components/parameters/ID"]
    get:
      summary: The investigation as Markdown, or as a post-mortem draft.
      parameters: *exportParameters
      responses: *export

  /runbooks:
    get:
      summary: The runbooks that were written on the page, and whether the caller may change them.
      responses:
        "200": {description: All of them., content: {application/json: {schema: {type: object, required: [items, writable], properties: {items: {type: array, items: {$ref: "#/components/schemas/WrittenRunbook"}}, writable: {type: boolean}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /runbooks/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string, maxLength: 80}}]
    put:
      summary: Save a runbook. For Editors.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}, previous: {type: string, description: "The text that it replaces. If another is stored, the answer is 409."}}}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete a runbook. For Editors.
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}

  /me:
    get:
      summary: Who the caller is, and what works now. Answers even while storage is down.
      responses:
        "200": {description: The caller., content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}}
        default: {$ref: "#/components/responses/Error"}
  /me/prompt:
    get:
      summary: The caller's personal context.
      responses:
        "200": {description: The context., content: {application/json: {schema: {$ref: "#/components/schemas/Prompt"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Replace it. An empty text removes it.
      requestBody: &prompt
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [prompt]
              properties:
                prompt: {type: string, maxLength: 4000}
                previous: {type: string, description: "The text being replaced. If another is stored, the answer is 409 changed."}
      responses: *noContent
  /me/usage:
    get:
      summary: Today's usage and limits.
      responses:
        "200": {description: The quota., content: {application/json: {schema: {$ref: "#/components/schemas/Quota"}}}}
        default: {$ref: "#/components/responses/Error"}
  /starting-points:
    get:
      summary: What an empty page offers. A part that cannot be read is empty, and named in not_checked.
      parameters:
        - {name: scope, in: query, explode: true, schema: {type: array, items: {type: string}}, description: KEY=VALUE; narrows the services.}
        - {name: timezone, in: query, schema: {$ref: "#/components/schemas/Timezone"}}
      responses:
        "200": {description: The starting points., content: {application/json: {schema: {$ref: "#/components/schemas/StartingPoints"}}}}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Error"}

  /admin/usage:
    get:
      summary: Usage per user and day, the latest day and the heaviest user first.
      parameters: [{name: days, in: query, schema: {type: integer, minimum: 1, maximum: 90, default: 7}}]
      responses:
        "200":
          description: The rows.
          content: {application/json: {schema: {type: object, required: [usage], properties: {usage: {type: array, items: {$ref: "#/components/schemas/UsageRow"}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/limits:
    get:
      summary: The default limits, and the overrides by user id.
      responses:
        "200":
          description: The limits.
          content:
            application/json:
              schema:
                type: object
                required: [defaults, overrides, logins]
                properties:
                  defaults: {$ref: "#/components/schemas/Limits"}
                  logins: {type: object, additionalProperties: {type: string}, description: "The org's first 1,000 users by id, if Grafana lists them."}
                  overrides: {type: object, additionalProperties: {$ref: "#/components/schemas/Limits"}}
        default: {$ref: "#/components/responses/Error"}
  /admin/limits/{user}:
    parameters: [{name: user, in: path, required: true, schema: {type: string}, description: "A user id, such as user:7."}]
    put:
      summary: Override a user's limits. A limit left out stays at the default.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}}
      responses: *noContent
    delete:
      summary: Return the user to the defaults.
      responses: *noContent
  /admin/teams:
    get:
      summary: Grafana's teams, each with its context.
      responses:
        "200":
          description: The teams.
          content:
            application/json:
              schema:
                type: object
                required: [teams]
                properties:
                  teams: {type: array, items: {type: object, required: [id, name, prompt], properties: {id: {type: string}, name: {type: string}, prompt: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/teams/{id}/prompt:
    parameters: [$ref: "#/components/parameters/ID"]
    put:
      summary: Set the context of a team's members. An empty text removes it.
      requestBody: *prompt
      responses: *noContent
  /admin/pause:
    put:
      summary: Pause or resume the org. Pausing refuses new runs and stops those under way. Starting points are then empty.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [paused], properties: {paused: {type: boolean}}}}}}
      responses: *noContent
  /admin/settings:
    get:
      tags: [serve]
      summary: The settings in force, without their secrets.
      responses:
        "200":
          description: The settings, and why the file's latest version is not in force.
          content: {application/json: {schema: {type: object, required: [yaml, problems], properties: {file: {type: string}, yaml: {type: string}, problems: {$ref: "#/components/schemas/Strings"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/tokens:
    get:
      tags: [serve]
      summary: The tokens of scripts, MCP clients and senders of alerts.
      responses:
        "200":
          description: The tokens, by name.
          content: {application/json: {schema: {type: object, required: [tokens], properties: {tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      tags: [serve]
      summary: Make a token. There can be 200.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [name, role], properties: {name: {type: string, maxLength: 60}, role: {$ref: "#/components/schemas/TokenRole"}}}}}}
      responses:
        "201": {description: The token with its secret., content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/tokens/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    delete:
      tags: [serve]
      summary: Revoke a token.
      responses: *noContent
  /admin/prompt:
    get:
      summary: The system prompt as the model would get it for the caller, and the built-in base prompt.
      responses:
        "200":
          description: The prompts.
          content: {application/json: {schema: {type: object, required: [assembled, default_base], properties: {assembled: {type: string}, default_base: {type: string}}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/conventions/validate:
    post:
      summary: Check conventions, the YAML list under `datasources`, without saving them.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [yaml], properties: {yaml: {type: string}}}}}}
      responses: &conventions
        "200": {description: The conventions and what is wrong with them., content: {application/json: {schema: {$ref: "#/components/schemas/Conventions"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/conventions/detect:
    post:
      summary: Propose conventions from what the datasources hold.
      description: It shares the rate limit of /admin/check, and answers 429 as that does.
      responses: *conventions
  /admin/settings/locks/{id}:
    parameters:
      - {name: id, in: path, required: true, description: Any text that the holder chooses., schema: {type: string, maxLength: 64}}
    put:
      summary: >-
        Keep other administrators' pages from saving the settings, for up to 30 seconds. It answers 409 while another
        holds the lock. Only the plugin serves it.
      responses: *noContent
    delete:
      summary: Give the lock back.
      responses: *noContent
  /admin/settings/validate:
    post:
      summary: Check settings before they are saved. Like the two other checks, it works while the saved ones are wrong.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [json_data]
              properties:
                json_data: {type: object, additionalProperties: true, description: All of jsonData.}
                secure_fields: {$ref: "#/components/schemas/Strings", description: "The keys of secureJsonData that will hold a value. Their saved values are checked."}
                secure_values: {type: object, additionalProperties: {type: string}, description: The secrets that change. They are checked and not kept.}
      responses:
        "200":
          description: What is wrong with them.
          content:
            application/json:
              schema:
                type: object
                required: [problems, fields]
                properties:
                  problems: {$ref: "#/components/schemas/Strings"}
                  fields:
                    type: array
                    description: "The same, each with the key at fault, such as mcp_servers[0].url. It is empty for a problem of no key."
                    items: {type: object, required: [path, message], properties: {path: {type: string}, message: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/check:
    post:
      summary: Try each real path, and say how to fix what fails.
      parameters: [{name: user, in: query, schema: {type: string}, description: "The login or e-mail address of a user whose access to report. By default, a Viewer or an Editor."}]
      responses:
        "200":
          description: The checks.
          content: {application/json: {schema: {type: object, required: [checks], properties: {checks: {type: array, items: {$ref: "#/components/schemas/Check"}}}}}}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Error"}

components:
  parameters:
    ID: {name: id, in: path, required: true, schema: {type: string}}
    Turn: {name: turn, in: path, required: true, schema: {type: string}, description: "The turn's id, which is its run's."}
    IdempotencyKey: {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 255}, description: "For 15 minutes, a repeat by the same user joins the first run. Another request under the same key is refused."}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
    Offset: {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}

  responses:
    Events:
      description: |
        Server-sent events: `id:` counts from 1, `event:` is the type, and `data:` is one Event as JSON.
        A comment is sent every 15 s. A stream that closes before `done` is rejoined at /runs/{id}/events.
      content: {text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}}
    Error:
      description: |
        400 invalid, 401 unauthenticated, 403 forbidden, 404 not_found, 405 wrong_method, 409 busy or changed (the conversation has a run),
        413 too_large, 500 internal, 503 paused, storage_unavailable, not_configured or unavailable.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Limited:
      description: A limit is used up. Nothing was started.
      headers: {Retry-After: {schema: {type: integer}, description: Seconds.}}
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Error"
              - type: object
                required: [limit, allowed, resets_at]
                properties:
                  limit: {enum: [daily_tokens, requests_per_minute]}
                  allowed: {type: integer}
                  resets_at: {$ref: "#/components/schemas/Time"}

  schemas:
    Error:
      type: object
      required: [code, message]
      properties:
        code: {enum: [invalid, unauthenticated, forbidden, not_found, wrong_method, busy, changed, too_large, limit_exceeded, internal, paused, storage_unavailable, not_configured, unavailable]}
        message: {type: string, description: For the user to read.}
        field: {enum: [window, service, scope], description: "What to correct, when an investigation or a question's context is refused."}
    Time: {type: string, format: date-time}
    Timezone: {type: string, description: "An IANA name. The default is limits.timezone if that is set, or else the server's zone."}
    Strings: {type: array, items: {type: string}}
    Labels: {type: object, additionalProperties: {type: string}}
    Scope: {type: object, additionalProperties: {type: string}, description: "By environment, cluster and namespace."}
    Window: {type: object, required: [from, to], properties: {from: {$ref: "#/components/schemas/Time"}, to: {$ref: "#/components/schemas/Time"}}}
    Prompt: {type: object, required: [prompt], properties: {prompt: {type: string, maxLength: 4000}}}
    ReplaceContext: {type: boolean, description: Take nothing over from the previous turn's context.}
    Context:
      type: object
      description: Where a question was asked; at most 8,000 bytes as JSON. A question without a context keeps the last one, and any turn without a scope the last scope.
      properties:
        from: {type: string}
        to: {type: string}
        service: {type: string}
        scope: {$ref: "#/components/schemas/Scope"}
        dashboard_uid: {type: string}
        panel_id: {type: integer}
        panel_title: {type: string}
        variables: {$ref: "#/components/schemas/Labels"}
        queries: {type: array, items: {type: object, required: [query], properties: {datasource: {type: string}, query: {type: string}}}}
        alert: {type: string, description: The alert's name.}
        labels: {$ref: "#/components/schemas/Labels"}

    Event:
      type: object
      required: [type]
      description: |
        run: always first; has `run`.
        text: `text` adds to the provisional answer. discard: drop the provisional answer so far.
        tool_started, tool_finished: have `tool`; match them by its id.
        progress: `text` is what a running diagnosis has found so far; its result replaces that.
        done: always last; `result` has the checked answer, which replaces the provisional one; `text` is the turn's `unchecked`.
      properties:
        investigation_id: {type: string, description: "On done: the investigation that the turn's diagnosis belongs to."}
        type: {enum: [run, text, discard, tool_started, progress, tool_finished, done]}
        run:
          type: object
          required: [id, kind, question, started_at]
          properties:
            id: {type: string, description: Also the id of the turn.}
            conversation_id: {type: string, description: Left out when a new conversation cannot be stored.}
            kind: {$ref: "#/components/schemas/TurnKind"}
            question: {type: string}
            context: {$ref: "#/components/schemas/Context"}
            started_at: {$ref: "#/components/schemas/Time"}
        text: {type: string}
        tool: {$ref: "#/components/schemas/Step"}
        result: {$ref: "#/components/schemas/Result"}
        degraded: {type: boolean, description: "On run: storage is down, so the run has no history or personal context. On done: the turn is not stored yet. One that began degraded is later stored as a conversation with the run's id."}
    Step:
      type: object
      required: [id, name, arguments]
      properties:
        id: {type: string}
        name: {type: string}
        arguments: {type: object}
        duration_ns: {type: integer}
        repeated: {type: boolean, description: Answered from an earlier call.}
        result:
          type: object
          required: [status]
          properties:
            status: {enum: [ok, empty, truncated, invalid, denied, unavailable]}
            summary: {type: string}
            findings: {type: array, items: {type: object, required: [text], properties: {text: {type: string}, evidence: {type: array, items: {type: integer}, description: Indexes into this result's evidence.}}}}
            evidence: {type: array, items: {$ref: "#/components/schemas/Evidence"}}
            hint: {type: string}
            not_checked: {$ref: "#/components/schemas/Strings"}
        report: {$ref: "#/components/schemas/Report", description: "Of a diagnosis. Its own evidence list is empty: it cites this step's."}
        figures: {type: array, items: {type: object, additionalProperties: true}, description: What Check again reads. Their form may change.}
        proposal: {$ref: "#/components/schemas/Proposal"}
        proposal_state: {enum: [pending, applied, discarded]}
    Result:
      type: object
      required: [answer, rounds, stop_reason, usage, evidence, unsupported]
      properties:
        answer: {type: string, description: "Markdown that cites evidence as [E1]."}
        rounds: {type: integer}
        stop_reason: {enum: [answered, round_limit, token_limit, quota_exceeded, deadline, model_unavailable, cancelled, interrupted]}
        usage:
          type: object
          required: [prompt_tokens, completion_tokens, estimated]
          properties: {prompt_tokens: {type: integer}, completion_tokens: {type: integer}, cached_tokens: {type: integer}, estimated: {type: boolean}}
        evidence: {type: array, items: {$ref: "#/components/schemas/Evidence"}, description: "In a done event, what the run found or cites. In a stored turn it is empty: the steps hold it."}
        unsupported: {type: array, items: {type: object, required: [claim, reason], properties: {claim: {type: string}, reason: {type: string}}}}
        scope: {$ref: "#/components/schemas/Scope"}
        not_checked: {$ref: "#/components/schemas/Strings"}
        notes: {$ref: "#/components/schemas/Strings"}
    Evidence:
      type: object
      required: [id, signal, summary, query]
      properties:
        id: {type: string, description: "E1, E2 and so on, through the whole conversation."}
        signal: {enum: [metrics, logs, traces, profiles, cluster, ""]}
        summary: {type: string}
        datasource: {type: string}
        reads: {type: array, items: {type: object, required: [kind, id], properties: {kind: {type: string}, id: {type: string}}}, description: "What else it read, such as dashboards."}
        query: {type: string}
        precision: {enum: [exact, sampled, partial]}
        covered: {$ref: "#/components/schemas/Window"}
        warnings: {$ref: "#/components/schemas/Strings"}
        window: {$ref: "#/components/schemas/Window"}
        baseline: {$ref: "#/components/schemas/Window"}
        scope: {$ref: "#/components/schemas/Scope"}
        link: {type: string}
        image: {type: string, contentEncoding: base64, description: "A rendered panel, as PNG."}
        table:
          type: object
          required: [columns, rows]
          properties:
            columns: {type: [array, "null"], items: {type: string}}
            rows: {type: [array, "null"], items: {$ref: "#/components/schemas/Strings"}}
            omitted: {type: integer}
        chart:
          type: object
          required: [title, lines]
          properties:
            title: {type: string}
            unit: {$ref: "#/components/schemas/Unit"}
            lines:
              type: [array, "null"]
              items:
                type: object
                required: [name, points]
                properties:
                  name: {type: string}
                  points: {type: [array, "null"], items: {type: object, required: [t, v], properties: {t: {$ref: "#/components/schemas/Time"}, v: {type: number}}}}
        waterfall:
          type: array
          items:
            type: object
            required: [service, name, depth, offset_ns, duration_ns]
            properties: {service: {type: string}, name: {type: string}, depth: {type: integer}, offset_ns: {type: integer}, duration_ns: {type: integer}, failed: {type: boolean}, critical: {type: boolean}}
    Report:
      type: object
      required: [verdict, summary, window, baseline, suspects, evidence, not_checked, requests]
      properties:
        verdict: {$ref: "#/components/schemas/Verdict"}
        confidence: {enum: [high, medium, low]}
        summary: {type: string}
        status: {enum: [ongoing, recovered], description: With trouble.}
        began: {$ref: "#/components/schemas/Time", description: It may lie before the window.}
        ended: {$ref: "#/components/schemas/Time"}
        to_tell_apart: {type: string, description: "With cause_unclear: what would single out the origin."}
        window: {$ref: "#/components/schemas/Window"}
        baseline: {$ref: "#/components/schemas/Window"}
        scope: {$ref: "#/components/schemas/Scope"}
        notes: {$ref: "#/components/schemas/Strings"}
        suspects:
          type: array
          items:
            type: object
            required: [service, kind, score, cause, summary, evidence]
            properties:
              service: {type: string}
              kind: {enum: [service, dependency, node, zone, namespace]}
              scope: {$ref: "#/components/schemas/Scope", description: Tells it from others of its name.}
              datasources: {$ref: "#/components/schemas/Strings", description: "The uids of those that show its trouble, where a signal has several."}
              fault: {$ref: "#/components/schemas/Fault"}
              operation: {type: string}
              score: {type: number}
              cause: {type: boolean}
              findings: {type: array, items: {$ref: "#/components/schemas/Remark"}, description: "The sentences of the summary, each with its evidence."}
              summary: {type: string}
              evidence: {$ref: "#/components/schemas/Strings"}
        affected: {type: array, items: {$ref: "#/components/schemas/Remark"}}
        changes: {type: array, items: {$ref: "#/components/schemas/Moment"}, description: "Releases, restarts and the like around the window."}
        timeline: {type: array, items: {$ref: "#/components/schemas/Moment"}}
        other_incidents: {type: array, items: {$ref: "#/components/schemas/Window"}}
        calls: {type: array, description: Who calls whom among the suspects and the affected., items: {type: object, required: [from, to], properties: {from: {type: string}, to: {type: string}}}}
        ruled_out: {type: array, items: {$ref: "#/components/schemas/Remark"}}
        evidence: {type: array, items: {$ref: "#/components/schemas/Evidence"}}
        not_checked: {$ref: "#/components/schemas/Strings"}
        requests: {type: integer}
        then_and_now: {type: array, items: {$ref: "#/components/schemas/Comparison"}, description: "In a check: the figures of the cause that was checked."}
        runbooks:
          type: array
          items: {type: object, required: [title, source, excerpt], properties: {title: {type: string}, section: {type: string}, source: {type: string}, excerpt: {type: string}}}
        similar: {type: array, items: {$ref: "#/components/schemas/Similar"}}
        investigation_id: {type: string}
    Comparison:
      type: object
      description: A value that could not be read is left out.
      required: [service, name]
      properties:
        service: {type: string}
        name: {type: string}
        unit: {$ref: "#/components/schemas/Unit"}
        before: {type: number, description: In the baseline.}
        then: {type: number, description: During the incident.}
        now: {type: number, description: The mean of the last 5 minutes.}
        evidence: {$ref: "#/components/schemas/Strings"}
    Unit: {enum: [seconds, bytes, bytes_per_second, ratio, percent, per_second, cores]}
    Similar:
      type: object
      description: An earlier investigation with a like cause. It is history, not evidence.
      required: [id, began, summary]
      properties: {id: {type: string}, began: {$ref: "#/components/schemas/Time"}, summary: {type: string}, resolution: {type: string}, marked: {enum: [right, wrong]}, correction: {type: string}}
    Verdict: {enum: [cause_found, cause_unclear, no_anomaly, insufficient_data], description: The first two mean that something is wrong.}
    FaultKind:
      enum: [down, restart_loop, bad_release, errors, slow, cpu, memory, disk, network, connection_pool, lock, traffic_surge, credentials, wrong_address, unknown,
        quota, missing_reference, image_pull, unschedulable, volume, probe, port_conflict, scaled_to_zero, service_routing, node, control_plane]
    Fault:
      type: object
      description: What broke. With trouble, the first suspect and every cause have one.
      required: [kind, summary, next_step, evidence]
      properties:
        kind: {$ref: "#/components/schemas/FaultKind"}
        summary: {type: string}
        next_step: {type: string}
        evidence: {$ref: "#/components/schemas/Strings"}
    Moment: {allOf: [$ref: "#/components/schemas/Remark", {type: object, required: [time], properties: {time: {$ref: "#/components/schemas/Time"}}}]}
    Remark: {type: object, required: [summary], properties: {service: {type: string}, summary: {type: string}, evidence: {$ref: "#/components/schemas/Strings"}}}
    Proposal:
      type: object
      required: [action, title, changes, write]
      properties:
        action: {enum: [create, update, delete, annotate]}
        uid: {type: string}
        title: {type: string, description: The dashboard's title.}
        folder: {type: string}
        version: {type: integer, description: The version that it is based on.}
        changes:
          type: array
          items: {type: object, required: [kind, what], properties: {kind: {enum: [added, changed, removed]}, what: {type: string}, before: {type: string}, after: {type: string}}}
        warnings: {$ref: "#/components/schemas/Strings"}
        write:
          type: object
          description: The request that the browser sends to Grafana once the user confirms. 409 and 412 are version conflicts.
          required: [method, path]
          properties: {method: {enum: [POST, PUT, DELETE]}, path: {type: string, description: From Grafana's root.}, body: {type: object}}

    TokenRole: {enum: [Viewer, Editor, Admin, Alerts, Metrics], description: "Alerts can only post alerts, and Metrics only read /metrics."}
    Token:
      type: object
      required: [id, name, role, created_at, created_by]
      properties:
        id: {type: string}
        name: {type: string}
        role: {$ref: "#/components/schemas/TokenRole"}
        created_at: {$ref: "#/components/schemas/Time"}
        created_by: {type: string}
        token: {type: string, description: The secret. It is given only when the token is made.}

    TurnKind: {enum: [chat, investigate, check, panel]}
    Feedback: {type: object, required: [verdict], properties: {verdict: {enum: [right, wrong]}, cause: {type: string, maxLength: 2000, description: "Left out, the saved one stays. An empty text removes it."}}}
    Turn:
      type: object
      required: [id, kind, question, started_at, steps]
      properties:
        id: {type: string}
        kind: {$ref: "#/components/schemas/TurnKind"}
        question: {type: string}
        timezone: {type: string}
        context: {$ref: "#/components/schemas/Context"}
        started_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/Time"}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}, description: The finished steps.}
        result: {$ref: "#/components/schemas/Result", description: "Left out while it runs: follow /runs/{id}/events from the start."}
        unchecked: {type: string, description: What the model had written when the run was cut short. It was not checked against the evidence.}
        feedback: {$ref: "#/components/schemas/Feedback"}
        investigation_id: {type: string, description: The investigation that its diagnosis belongs to.}
    Summary:
      type: object
      required: [id, title, created_at, updated_at]
      properties:
        id: {type: string}
        title: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        pinned: {type: boolean}
        share_token: {type: string, description: Only for the owner.}
        alert:
          type: object
          description: Set on an investigation that an alert started.
          required: [key, name]
          properties: {key: {type: string}, name: {type: string}, labels: {$ref: "#/components/schemas/Labels"}, runbook_url: {type: string}}
        verdict: {$ref: "#/components/schemas/Verdict", description: "Of the latest diagnosis, unless an earlier one found more."}
        finding: {type: string, description: That diagnosis in a sentence.}
    Page: {type: object, required: [items, more], properties: {items: {type: array, items: {$ref: "#/components/schemas/Summary"}}, more: {type: boolean}}}
    Conversation:
      allOf:
        - $ref: "#/components/schemas/Summary"
        - type: object
          required: [owner, turns]
          properties:
            owner: {type: string, description: The owner's login.}
            read_only: {type: boolean}
            turns: {type: array, items: {$ref: "#/components/schemas/Turn"}}

    InvestigationStatus: {enum: [open, resolved, failed, closed], description: "closed: no alert fired, and no trouble was seen."}
    InvestigationSummary:
      allOf:
        - $ref: "#/components/schemas/Summary"
        - type: object
          required: [status]
          properties:
            status: {$ref: "#/components/schemas/InvestigationStatus"}
            service: {type: string, description: What was asked about.}
            scope: {$ref: "#/components/schemas/Scope"}
            cause: {type: object, description: The first suspect., required: [service], properties: {service: {type: string}, scope: {$ref: "#/components/schemas/Scope"}, kind: {type: string}, signs: {type: string}}}
            began: {$ref: "#/components/schemas/Time"}
            ended: {$ref: "#/components/schemas/Time"}
            ended_by: {$ref: "#/components/schemas/Time", description: "When a check or its last alert showed that it was over."}
            failure: {type: string, description: Why the latest attempt gave no diagnosis.}
            feedback: {$ref: "#/components/schemas/Feedback"}
            resolution: {type: object, required: [text, by, time], properties: {text: {type: string}, by: {type: string}, time: {$ref: "#/components/schemas/Time"}}}
    InvestigationPage:
      type: object
      required: [items, more]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/InvestigationSummary"}}
        more: {type: boolean}
        waiting: {type: integer, description: Alert groups that wait or run.}
        dropped: {type: integer, description: Alert groups of the last day that found the queue full and have not been accepted since.}
    Investigation:
      allOf:
        - $ref: "#/components/schemas/InvestigationSummary"
        - type: object
          required: [owner, turns]
          properties:
            owner: {type: string, description: The login of whoever started it.}
            read_only: {type: boolean}
            turns: {type: array, items: {$ref: "#/components/schemas/Turn"}}
            notes: {$ref: "#/components/schemas/Strings"}
            similar: {type: array, items: {$ref: "#/components/schemas/Similar"}}
            alerts:
              type: array
              items:
                type: object
                required: [id, key, name, began]
                properties:
                  id: {type: string}
                  key: {type: string}
                  name: {type: string}
                  summary: {type: string}
                  service: {type: string}
                  labels: {$ref: "#/components/schemas/Labels"}
                  runbook_url: {type: string}
                  began: {$ref: "#/components/schemas/Time"}
                  resolved: {$ref: "#/components/schemas/Time"}
                  untracked: {type: boolean, description: "Stored by release 0.1, so its end is not known."}
            diagnoses:
              type: array
              items: {type: object, required: [turn, time, verdict, summary], properties: {turn: {type: string}, time: {$ref: "#/components/schemas/Time"}, verdict: {$ref: "#/components/schemas/Verdict"}, summary: {type: string}, feedback: {$ref: "#/components/schemas/Feedback"}, other_incident: {type: boolean, description: A check that found trouble which began after this incident.}}}
            deliveries:
              type: array
              items: {type: object, required: [message, receiver, event, time], properties: {message: {type: string}, receiver: {type: string}, event: {type: string}, time: {$ref: "#/components/schemas/Time"}, error: {type: string}}}
    WrittenRunbook: {type: object, required: [name, title, text, updated_by, updated_at], properties: {name: {type: string}, title: {type: string}, text: {type: string}, updated_by: {type: string}, updated_at: {$ref: "#/components/schemas/Time"}}}

    Limits: {type: object, properties: {daily_tokens: {type: integer, minimum: 1}, requests_per_minute: {type: integer, minimum: 1}}}
    Quota:
      type: object
      required: [day, prompt_tokens, completion_tokens, requests, daily_tokens, requests_per_minute, remaining_tokens, resets_at]
      properties:
        day: {type: string, format: date}
        prompt_tokens: {type: integer}
        completion_tokens: {type: integer}
        requests: {type: integer}
        daily_tokens: {type: integer}
        requests_per_minute: {type: integer}
        remaining_tokens: {type: integer}
        resets_at: {$ref: "#/components/schemas/Time"}
        degraded: {type: boolean, description: Other replicas' latest usage is unknown.}
    UsageRow:
      type: object
      required: [day, user, login, prompt_tokens, completion_tokens, requests]
      properties: {day: {type: string, format: date}, user: {type: string}, login: {type: string}, prompt_tokens: {type: integer}, completion_tokens: {type: integer}, requests: {type: integer}}
    Me:
      type: object
      required: [user, login, role, quota, storage, paused, model_configured]
      properties:
        user: {type: string, description: "Such as user:7."}
        login: {type: string}
        role: {enum: [Admin, Editor, Viewer, None]}
        anonymous: {type: boolean, description: Anonymous visitors have no history and share one quota.}
        quota: {$ref: "#/components/schemas/Quota"}
        storage: {enum: [durable, memory, degraded], description: "memory: history will not outlast a restart. degraded: storage is down."}
        paused: {type: boolean}
        pause_unknown: {type: boolean, description: "Runs are refused because this replica has never read storage, which may hold a pause."}
        model_configured: {type: boolean}
    StartingPoints:
      type: object
      required: [alerts, services, scopes]
      properties:
        alerts:
          type: array
          items:
            type: object
            required: [name, since]
            properties: {name: {type: string}, summary: {type: string}, service: {type: string}, scope: {$ref: "#/components/schemas/Scope"}, labels: {$ref: "#/components/schemas/Labels"}, since: {$ref: "#/components/schemas/Time"}}
        services: {$ref: "#/components/schemas/Strings"}
        scopes: {type: object, additionalProperties: {$ref: "#/components/schemas/Strings"}, description: The values of each scope key.}
        default_scope: {$ref: "#/components/schemas/Scope"}
        coverage: {$ref: "#/components/schemas/Window", description: "Set for recorded data, such as the demo: the time that it covers."}
        not_checked: {$ref: "#/components/schemas/Strings"}
    Conventions:
      type: object
      required: [problems]
      properties:
        yaml: {type: string}
        datasources: {type: array, items: {type: object}, description: The value to save as jsonData.datasources; left out if invalid.}
        problems: {$ref: "#/components/schemas/Strings"}
    Check:
      type: object
      required: [kind, status, problems]
      properties:
        kind: {type: string, description: "A signal, settings, identity, permissions, grafana, storage, data, dashboards, user, gateway, model or questions."}
        name: {type: string}
        status: {enum: [ok, warning, failed, skipped]}
        summary: {type: string}
        problems: {type: array, items: {type: object, required: [what, fix], properties: {what: {type: string}, fix: {type: string}}}}
