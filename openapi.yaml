info:
  description: Clustering, deduplication and outlier checks over HTTP, with any distance.
  title: Isopleth
  version: 0.2.2
security:
- key: []
- {}
paths:
  /v1/aliases/{name}:
    put:
      summary: Create an alias, or switch it to another model
      description: Once this has replied, every call gets the new model, cut and names.
      tags:
      - aliases
      operationId: put_alias
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
              example:
                name: segments
                cut: {}
                model: 0665f3a1b2c3d47e5f6a7b8c
                cluster_names:
                  '0': commuters
                  '1': tourists
                created_at: '2027-01-02T08:00:00.000Z'
                updated_at: '2027-01-02T08:00:00.000Z'
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
              example:
                name: segments
                cut: {}
                model: 0665f3a1b2c3d47e5f6a7b8c
                cluster_names:
                  '0': commuters
                  '1': tourists
                created_at: '2027-01-02T08:00:00.000Z'
                updated_at: '2027-01-02T08:00:00.000Z'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AliasSettings'
            example:
              model: 0665f3a1b2c3d47e5f6a7b8c
              cluster_names:
                '0': commuters
                '1': tourists
        required: true
      x-read-only: false
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
    patch:
      summary: Name some of an alias's clusters, and keep the other names
      description: Callers who name different clusters at the same time do not undo each other's work.
      tags:
      - aliases
      operationId: rename_clusters
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
              example:
                name: segments
                cut: {}
                model: 0665f3a1b2c3d47e5f6a7b8c
                cluster_names:
                  '0': commuters
                  '1': tourists
                created_at: '2027-01-02T08:00:00.000Z'
                updated_at: '2027-01-02T08:00:00.000Z'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewClusterNames'
            example:
              cluster_names:
                '1': tourists
              if_model: 0665f3a1b2c3d47e5f6a7b8c
              if_cut: {}
        required: true
      x-read-only: false
    get:
      summary: Read an alias
      tags:
      - aliases
      operationId: get_alias
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
              example:
                name: segments
                cut: {}
                model: 0665f3a1b2c3d47e5f6a7b8c
                cluster_names:
                  '0': commuters
                  '1': tourists
                created_at: '2027-01-02T08:00:00.000Z'
                updated_at: '2027-01-02T08:00:00.000Z'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
    delete:
      summary: Delete an alias, and leave its model
      tags:
      - aliases
      operationId: delete_alias
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: false
  /v1/aliases:
    get:
      summary: List the aliases, by name
      tags:
      - aliases
      operationId: list_aliases
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AliasPage'
              example:
                items:
                - name: segments
                  cut: {}
                  model: 0665f3a1b2c3d47e5f6a7b8c
                  cluster_names:
                    '0': commuters
                    '1': tourists
                  created_at: '2027-01-02T08:00:00.000Z'
                  updated_at: '2027-01-02T08:00:00.000Z'
                next: null
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '422':
          $ref: '#/components/responses/Problem422'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: model
        description: Only the aliases of this model.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
  /v1/datasets:
    post:
      summary: Upload a dataset
      tags:
      - datasets
      operationId: create_dataset
      responses:
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                name: shops
                rows: 1200
                id_field: null
                columns:
                - name: x
                  type: number
                  kind: number
                  missing: 0
                - name: y
                  type: number
                  kind: number
                  missing: 3
                created_at: '2027-01-02T08:00:00.000Z'
                expires_at: null
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: name
        description: A name, for people to read.
        schema:
          type: string
        required: false
      - in: query
        name: id_field
        description: The column that holds the records' ids. If omitted, a column called `id` whose values are unique,
          or else the row numbers.
        schema:
          type: string
        required: false
      - in: query
        name: expire_after
        description: Seconds after which it is deleted.
        schema:
          type: number
          exclusiveMinimum: 0
          maximum: 10000000000.0
        required: false
      - in: query
        name: types
        description: Column types that replace the guessed ones, as `zip:text,seen:time`.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: The row of a CSV or xlsx file that names the columns, from 1. `true` is the first; `false`
          is none.
        schema:
          anyOf:
          - type: boolean
          - type: integer
            minimum: 0
            maximum: 100
        required: false
      - in: query
        name: delimiter
        description: What separates the fields of a CSV file.
        schema:
          type: string
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
        required: false
      - in: query
        name: decimal
        description: The decimal mark, which settles `1,234`.
        schema:
          type: string
          enum:
          - point
          - comma
        required: false
      - in: query
        name: dates
        description: The order that settles `01/02/2024`.
        schema:
          type: string
          enum:
          - day_first
          - month_first
        required: false
      - in: query
        name: sheet
        description: The name of the xlsx sheet to read.
        schema:
          type: string
        required: false
      - in: query
        name: charset
        description: The encoding of CSV or JSON, such as `windows-1251`.
        schema:
          type: string
        required: false
      - in: header
        name: Idempotency-Key
        description: Any unique text. If the same request is sent again with it within a day, it takes effect only
          once.
        schema:
          type: string
          maxLength: 255
      requestBody:
        description: Records, plain or gzipped.
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - type: array
                items:
                  anyOf:
                  - type: object
                  - type: array
                    items:
                      type:
                      - number
                      - 'null'
                description: Each record is an object or an array of numbers.
              - type: object
                properties:
                  records:
                    type: array
                    items:
                      anyOf:
                      - type: object
                      - type: array
                        items:
                          type:
                          - number
                          - 'null'
                    description: Each record is an object or an array of numbers.
                description: The records under `records`, or a single record.
            example:
            - x: 1.5
              y: 0.25
            - x: 2.0
              y: 0.5
          text/csv:
            schema:
              type: string
              format: binary
          application/x-ndjson:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
      x-read-only: false
    get:
      summary: List the datasets
      tags:
      - datasets
      operationId: list_datasets
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DatasetPage'
              example:
                items:
                - id: 0665f3a1b2c3d47e5f6a7b8c
                  name: shops
                  rows: 1200
                  id_field: null
                  columns:
                  - name: x
                    type: number
                    kind: number
                    missing: 0
                  - name: y
                    type: number
                    kind: number
                    missing: 3
                  created_at: '2027-01-02T08:00:00.000Z'
                  expires_at: null
                next: null
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '422':
          $ref: '#/components/responses/Problem422'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: search
        description: Only those whose name holds this text, in any case, or whose id is this. A model is also found
          by the name of an alias.
        schema:
          type: string
        required: false
      - in: query
        name: name
        description: Only those with exactly this name.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: order
        description: Whether the oldest or the newest come first.
        schema:
          type: string
          enum:
          - oldest
          - newest
          default: oldest
        required: false
      x-read-only: true
  /v1/datasets/{dataset_id}:
    get:
      summary: Describe a dataset
      tags:
      - datasets
      operationId: get_dataset
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                name: shops
                rows: 1200
                id_field: null
                columns:
                - name: x
                  type: number
                  kind: number
                  missing: 0
                - name: y
                  type: number
                  kind: number
                  missing: 3
                created_at: '2027-01-02T08:00:00.000Z'
                expires_at: null
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
    parameters:
    - in: path
      name: dataset_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      required: true
      schema:
        type: string
        minLength: 1
    patch:
      summary: Rename a dataset
      tags:
      - datasets
      operationId: rename_dataset
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                name: shops
                rows: 1200
                id_field: null
                columns:
                - name: x
                  type: number
                  kind: number
                  missing: 0
                - name: y
                  type: number
                  kind: number
                  missing: 3
                created_at: '2027-01-02T08:00:00.000Z'
                expires_at: null
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewName'
            example:
              name: shops
        required: true
      x-read-only: false
    delete:
      summary: Delete a dataset that no model uses
      tags:
      - datasets
      operationId: delete_dataset
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: false
  /v1/datasets/{dataset_id}/records:
    get:
      summary: Read a dataset's records
      tags:
      - datasets
      operationId: get_dataset_records
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecordPage'
              example:
                items:
                - x: 1.5
                  y: 0.25
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: dataset_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/review:
    get:
      summary: List a `dedup` model's doubtful pairs, the most useful to decide first
      tags:
      - entities
      operationId: review_model
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExplainedPairPage'
              example:
                items:
                - a: c17
                  b: c52
                  probability: 0.61
                  same: true
                  prior: -5.2
                  neighbourhood: 0.8
                  learned: 0.0
                  fields:
                  - field: name
                    a: Ana
                    b: Anna
                    agreement: one_edit
                    swapped: false
                    evidence: 6.1
                next: null
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: search
        description: Words, or parts of words, that one record must all hold in its values or its id. Case and accents
          do not count.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/review:
    get:
      summary: List a feed's doubtful pairs, the most useful to decide first
      tags:
      - entities
      operationId: review_feed
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExplainedPairPage'
              example:
                items:
                - a: c17
                  b: c52
                  probability: 0.61
                  same: true
                  prior: -5.2
                  neighbourhood: 0.8
                  learned: 0.0
                  fields:
                  - field: name
                    a: Ana
                    b: Anna
                    agreement: one_edit
                    swapped: false
                    evidence: 6.1
                next: null
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: search
        description: Words, or parts of words, that one record must all hold in its values or its id. Case and accents
          do not count.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/evaluate:
    post:
      summary: Measure a `dedup` model on labelled pairs
      tags:
      - entities
      operationId: evaluate_model
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Evaluation'
              example:
                threshold: 0.5
                precision: 1.0
                recall: 0.5
                f1: 0.667
                true_positives: 1
                false_positives: 0
                false_negatives: 1
                true_negatives: 3
                pairs: 5
                decided: 0
                thresholds:
                - threshold: 0.5
                  precision: 1.0
                  recall: 0.5
                  f1: 0.667
                  true_positives: 1
                  false_positives: 0
                  false_negatives: 1
                  true_negatives: 3
                mistakes:
                - a: c17
                  b: c52
                  same: true
                  probability: 0.31
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: types
        description: Column types that replace the guessed ones, as `zip:text,seen:time`.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: The row of a CSV or xlsx file that names the columns, from 1. `true` is the first; `false`
          is none.
        schema:
          anyOf:
          - type: boolean
          - type: integer
            minimum: 0
            maximum: 100
        required: false
      - in: query
        name: delimiter
        description: What separates the fields of a CSV file.
        schema:
          type: string
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
        required: false
      - in: query
        name: decimal
        description: The decimal mark, which settles `1,234`.
        schema:
          type: string
          enum:
          - point
          - comma
        required: false
      - in: query
        name: dates
        description: The order that settles `01/02/2024`.
        schema:
          type: string
          enum:
          - day_first
          - month_first
        required: false
      - in: query
        name: sheet
        description: The name of the xlsx sheet to read.
        schema:
          type: string
        required: false
      - in: query
        name: charset
        description: The encoding of CSV or JSON, such as `windows-1251`.
        schema:
          type: string
        required: false
      requestBody:
        description: 'Labelled pairs with the columns `a`, `b` and `same`, in any format that records may have.
          JSON may also be `{"pairs": [...]}`.'
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - type: array
                items:
                  anyOf:
                  - type: object
                  - type: array
                    items:
                      type:
                      - number
                      - 'null'
                description: Each record is an object or an array of numbers.
              - type: object
                properties:
                  records:
                    type: array
                    items:
                      anyOf:
                      - type: object
                      - type: array
                        items:
                          type:
                          - number
                          - 'null'
                    description: Each record is an object or an array of numbers.
                description: The records under `records`, or a single record.
            example:
            - a: c17
              b: c52
              same: true
          text/csv:
            schema:
              type: string
              format: binary
          application/x-ndjson:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/evaluate:
    post:
      summary: Measure a feed on labelled pairs, storing nothing
      tags:
      - entities
      operationId: evaluate_feed
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Evaluation'
              example:
                threshold: 0.5
                precision: 1.0
                recall: 0.5
                f1: 0.667
                true_positives: 1
                false_positives: 0
                false_negatives: 1
                true_negatives: 3
                pairs: 5
                decided: 0
                thresholds:
                - threshold: 0.5
                  precision: 1.0
                  recall: 0.5
                  f1: 0.667
                  true_positives: 1
                  false_positives: 0
                  false_negatives: 1
                  true_negatives: 3
                mistakes:
                - a: c17
                  b: c52
                  same: true
                  probability: 0.31
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: types
        description: Column types that replace the guessed ones, as `zip:text,seen:time`.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: The row of a CSV or xlsx file that names the columns, from 1. `true` is the first; `false`
          is none.
        schema:
          anyOf:
          - type: boolean
          - type: integer
            minimum: 0
            maximum: 100
        required: false
      - in: query
        name: delimiter
        description: What separates the fields of a CSV file.
        schema:
          type: string
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
        required: false
      - in: query
        name: decimal
        description: The decimal mark, which settles `1,234`.
        schema:
          type: string
          enum:
          - point
          - comma
        required: false
      - in: query
        name: dates
        description: The order that settles `01/02/2024`.
        schema:
          type: string
          enum:
          - day_first
          - month_first
        required: false
      - in: query
        name: sheet
        description: The name of the xlsx sheet to read.
        schema:
          type: string
        required: false
      - in: query
        name: charset
        description: The encoding of CSV or JSON, such as `windows-1251`.
        schema:
          type: string
        required: false
      requestBody:
        description: 'Labelled pairs with the columns `a`, `b` and `same`, in any format that records may have.
          JSON may also be `{"pairs": [...]}`.'
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - type: array
                items:
                  anyOf:
                  - type: object
                  - type: array
                    items:
                      type:
                      - number
                      - 'null'
                description: Each record is an object or an array of numbers.
              - type: object
                properties:
                  records:
                    type: array
                    items:
                      anyOf:
                      - type: object
                      - type: array
                        items:
                          type:
                          - number
                          - 'null'
                    description: Each record is an object or an array of numbers.
                description: The records under `records`, or a single record.
            example:
            - a: c17
              b: c52
              same: true
          text/csv:
            schema:
              type: string
              format: binary
          application/x-ndjson:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/entities:
    get:
      summary: Read one merged record for each entity of a `dedup` model
      tags:
      - entities
      operationId: get_model_entities
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MergedRecordPage'
              example:
                items:
                - entity: 4
                  size: 2
                  members:
                  - c17
                  - c52
                  name: Ana Pérez
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: newest
        description: A column of numbers or times. Each value comes from the member where it is highest.
        schema:
          type: string
        required: false
      - in: query
        name: min_size
        description: Leave out entities with fewer records.
        schema:
          type: integer
          minimum: 1
          default: 1
        required: false
      - in: query
        name: threshold
        description: The probability that a match needs. If omitted, the model's own threshold.
        schema:
          type: number
          maximum: 1
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/entities:
    get:
      summary: Read one merged record for each entity of a feed
      tags:
      - entities
      operationId: get_feed_entities
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MergedRecordPage'
              example:
                items:
                - entity: 4
                  size: 2
                  members:
                  - c17
                  - c52
                  name: Ana Pérez
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: newest
        description: A column of numbers or times. Each value comes from the member where it is highest.
        schema:
          type: string
        required: false
      - in: query
        name: min_size
        description: Leave out entities with fewer records.
        schema:
          type: integer
          minimum: 1
          default: 1
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/entities/{entity}:
    get:
      summary: Read an entity's members and merged record
      tags:
      - entities
      operationId: get_entity
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Entity'
              example:
                entity: 4
                members:
                - c17
                record:
                  name: Ana Pérez
                records:
                - id: c17
                  name: Ana Pérez
                  email: ana@example.com
                  city: Leeds
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: newest
        description: A column of numbers or times. Each value comes from the member where it is highest.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
    - in: path
      name: entity
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/search:
    get:
      summary: Find a `dedup` model's entities, with their records, the largest first
      tags:
      - entities
      operationId: search_model
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FoundEntityPage'
              example:
                items:
                - entity: 4
                  size: 1
                  record:
                    name: Ana Pérez
                  members:
                  - id: c17
                    matches: true
                    record:
                      name: Ana Pérez
                next: null
                total: 1
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: newest
        description: A column of numbers or times. Each value comes from the member where it is highest.
        schema:
          type: string
        required: false
      - in: query
        name: min_size
        description: Leave out entities with fewer records.
        schema:
          type: integer
          minimum: 1
          default: 1
        required: false
      - in: query
        name: id
        description: Only the entity of the record with this id.
        schema:
          type: string
        required: false
      - in: query
        name: max_members
        description: List at most this many members of each entity.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 20
        required: false
      - in: query
        name: search
        description: Words, or parts of words, that one record must all hold in its values or its id. Case and accents
          do not count.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/search:
    get:
      summary: Find a feed's entities, with their records, the largest first
      tags:
      - entities
      operationId: search_feed
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FoundEntityPage'
              example:
                items:
                - entity: 4
                  size: 1
                  record:
                    name: Ana Pérez
                  members:
                  - id: c17
                    matches: true
                    record:
                      name: Ana Pérez
                next: null
                total: 1
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: newest
        description: A column of numbers or times. Each value comes from the member where it is highest.
        schema:
          type: string
        required: false
      - in: query
        name: min_size
        description: Leave out entities with fewer records.
        schema:
          type: integer
          minimum: 1
          default: 1
        required: false
      - in: query
        name: id
        description: Only the entity of the record with this id.
        schema:
          type: string
        required: false
      - in: query
        name: max_members
        description: List at most this many members of each entity.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 20
        required: false
      - in: query
        name: search
        description: Words, or parts of words, that one record must all hold in its values or its id. Case and accents
          do not count.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/reason:
    get:
      summary: Show why a record of a `dedup` model is in its entity
      tags:
      - entities
      operationId: get_model_reason
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Reason'
              example:
                reason:
                  a: c17
                  b: c52
                  probability: 0.61
                  same: true
                  prior: -5.2
                  neighbourhood: 0.8
                  learned: 0.0
                  fields:
                  - field: name
                    a: Ana
                    b: Anna
                    agreement: one_edit
                    swapped: false
                    evidence: 6.1
                  rule:
                    name: match_on
                    fields:
                    - email
                    records:
                    - c17
                    - c52
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: id
        description: The record's id.
        schema:
          type: string
        required: true
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/reason:
    get:
      summary: Show why a record of a feed is in its entity
      tags:
      - entities
      operationId: get_feed_reason
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Reason'
              example:
                reason:
                  a: c17
                  b: c52
                  probability: 0.61
                  same: true
                  prior: -5.2
                  neighbourhood: 0.8
                  learned: 0.0
                  fields:
                  - field: name
                    a: Ana
                    b: Anna
                    agreement: one_edit
                    swapped: false
                    evidence: 6.1
                  rule:
                    name: match_on
                    fields:
                    - email
                    records:
                    - c17
                    - c52
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: id
        description: The record's id.
        schema:
          type: string
        required: true
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/explain:
    get:
      summary: Show the evidence for two records, and any rule that decided
      tags:
      - entities
      operationId: explain_feed_pair
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RuledPair'
              example:
                a: c17
                b: c52
                probability: 0.61
                same: true
                prior: -5.2
                neighbourhood: 0.8
                learned: 0.0
                fields:
                - field: name
                  a: Ana
                  b: Anna
                  agreement: one_edit
                  swapped: false
                  evidence: 6.1
                rule:
                  name: match_on
                  fields:
                  - email
                  records:
                  - c17
                  - c52
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: a
        description: The id of one record.
        schema:
          type: string
        required: true
      - in: query
        name: b
        description: The id of the other.
        schema:
          type: string
        required: true
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/decisions:
    post:
      summary: Say that two records are, or are not, the same
      description: A list of decisions is stored all or none, and its reply has `results`.
      tags:
      - entities
      operationId: decide
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                anyOf:
                - $ref: '#/components/schemas/Decided'
                - $ref: '#/components/schemas/DecidedResults'
              example:
                a: c17
                b: c52
                same: true
                entities:
                - 4
                - 4
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: replace
        description: If false, a pair that already has a decision keeps it, and the reply is 409.
        schema:
          type: boolean
          default: true
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - $ref: '#/components/schemas/Decision'
              - type: array
                items:
                  $ref: '#/components/schemas/Decision'
            example:
              a: c17
              b: c52
              same: true
      x-read-only: false
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
    get:
      summary: List the decisions, newest first
      tags:
      - entities
      operationId: list_decisions
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredDecisionPage'
              example:
                items:
                - a: c17
                  b: c52
                  same: true
                  decided_at: '2027-01-02T08:00:00.000Z'
                next: null
                total: 1
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: records
        description: Add the values of each decision's two records.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: search
        description: Words, or parts of words, that one record must all hold in its values or its id. Case and accents
          do not count.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    delete:
      summary: Leave a pair undecided again
      tags:
      - entities
      operationId: take_decision_back
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: a
        description: The id of one record.
        schema:
          type: string
        required: true
      - in: query
        name: b
        description: The id of the other.
        schema:
          type: string
        required: true
      - in: query
        name: same
        description: Take the decision back only if it is this one. If it is the opposite, the reply is 409.
        schema:
          type: boolean
        required: false
      x-read-only: false
  /v1/feeds/{name}:
    put:
      summary: Create a feed, or change its threshold or rules
      tags:
      - feeds
      operationId: put_feed
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Feed'
              example:
                name: customers
                id_field: id
                fields: null
                source_field: null
                version_field: null
                model: null
                threshold: null
                rebuild: null
                match_on:
                - - email
                must_agree: null
                cursor: 9-2f61c0a4d97be853
                compared:
                - field: name
                  as: name
                columns:
                - name
                - email
                records: 3
                entities: 2
                created_at: '2027-01-02T08:00:00.000Z'
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Feed'
              example:
                name: customers
                id_field: id
                fields: null
                source_field: null
                version_field: null
                model: null
                threshold: null
                rebuild: null
                match_on:
                - - email
                must_agree: null
                cursor: 9-2f61c0a4d97be853
                compared:
                - field: name
                  as: name
                columns:
                - name
                - email
                records: 3
                entities: 2
                created_at: '2027-01-02T08:00:00.000Z'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FeedSettings'
            example:
              id_field: id
        required: false
      x-read-only: false
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
    patch:
      summary: Change some of a feed's settings, and keep its records and decisions
      description: A setting that is left out stays as it is. Null sets one back to its default.
      tags:
      - feeds
      operationId: patch_feed
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Feed'
              example:
                name: customers
                id_field: id
                fields: null
                source_field: null
                version_field: null
                model: null
                threshold: null
                rebuild: null
                match_on:
                - - email
                must_agree: null
                cursor: 9-2f61c0a4d97be853
                compared:
                - field: name
                  as: name
                columns:
                - name
                - email
                records: 3
                entities: 2
                created_at: '2027-01-02T08:00:00.000Z'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FeedChanges'
            example:
              threshold: 0.8
        required: true
      x-read-only: false
    get:
      summary: Describe a feed
      tags:
      - feeds
      operationId: get_feed
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Feed'
              example:
                name: customers
                id_field: id
                fields: null
                source_field: null
                version_field: null
                model: null
                threshold: null
                rebuild: null
                match_on:
                - - email
                must_agree: null
                cursor: 9-2f61c0a4d97be853
                compared:
                - field: name
                  as: name
                columns:
                - name
                - email
                records: 3
                entities: 2
                created_at: '2027-01-02T08:00:00.000Z'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
    delete:
      summary: Delete a feed and all that it holds
      tags:
      - feeds
      operationId: delete_feed
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: false
  /v1/feeds:
    get:
      summary: List the feeds
      tags:
      - feeds
      operationId: list_feeds
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FeedPage'
              example:
                items:
                - name: customers
                  id_field: id
                  fields: null
                  source_field: null
                  version_field: null
                  model: null
                  threshold: null
                  rebuild: null
                  match_on:
                  - - email
                  must_agree: null
                  cursor: 9-2f61c0a4d97be853
                  compared:
                  - field: name
                    as: name
                  columns:
                  - name
                  - email
                  records: 3
                  entities: 2
                  created_at: '2027-01-02T08:00:00.000Z'
                next: null
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '422':
          $ref: '#/components/responses/Problem422'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: search
        description: Only those with this text in their name, in any case.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: order
        description: Whether the oldest or the newest come first.
        schema:
          type: string
          enum:
          - oldest
          - newest
          default: oldest
        required: false
      x-read-only: true
  /v1/feeds/{name}/records:
    post:
      summary: Store records by id, and give each its entity
      tags:
      - feeds
      operationId: upsert_records
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredResults'
              example:
                results:
                - id: c17
                  entity: 4
                  probability: 0.998
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: types
        description: Column types that replace the guessed ones, as `zip:text,seen:time`.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: The row of a CSV or xlsx file that names the columns, from 1. `true` is the first; `false`
          is none.
        schema:
          anyOf:
          - type: boolean
          - type: integer
            minimum: 0
            maximum: 100
        required: false
      - in: query
        name: delimiter
        description: What separates the fields of a CSV file.
        schema:
          type: string
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
        required: false
      - in: query
        name: decimal
        description: The decimal mark, which settles `1,234`.
        schema:
          type: string
          enum:
          - point
          - comma
        required: false
      - in: query
        name: dates
        description: The order that settles `01/02/2024`.
        schema:
          type: string
          enum:
          - day_first
          - month_first
        required: false
      - in: query
        name: sheet
        description: The name of the xlsx sheet to read.
        schema:
          type: string
        required: false
      - in: query
        name: charset
        description: The encoding of CSV or JSON, such as `windows-1251`.
        schema:
          type: string
        required: false
      - in: header
        name: Idempotency-Key
        description: Any unique text. If the same request is sent again with it within a day, it takes effect only
          once.
        schema:
          type: string
          maxLength: 255
      requestBody:
        description: Records, plain or gzipped.
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - type: array
                items:
                  anyOf:
                  - type: object
                  - type: array
                    items:
                      type:
                      - number
                      - 'null'
                description: Each record is an object or an array of numbers.
              - type: object
                properties:
                  records:
                    type: array
                    items:
                      anyOf:
                      - type: object
                      - type: array
                        items:
                          type:
                          - number
                          - 'null'
                    description: Each record is an object or an array of numbers.
                description: The records under `records`, or a single record.
            example:
            - id: c17
              name: Ana Pérez
              email: ana@example.com
              city: Leeds
          text/csv:
            schema:
              type: string
              format: binary
          application/x-ndjson:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
      x-read-only: false
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
    get:
      summary: Read each record's entity
      tags:
      - feeds
      operationId: get_feed_records
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlacementPage'
              example:
                items:
                - id: c17
                  entity: 4
                  probability: 0.998
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    delete:
      summary: Delete a record whose id, such as `..`, would not pass as part of a path
      tags:
      - feeds
      operationId: delete_feed_record_by_query
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: id
        description: The record's id.
        schema:
          type: string
        required: true
      - in: query
        name: version
        description: The version of the delete, for a feed with a `version_field`. A stored record with a newer
          version stays. Records sent later with this version or an older one are ignored.
        schema:
          type: string
        required: false
      x-read-only: false
  /v1/feeds/{name}/match:
    post:
      summary: Find the entities that records would join, and store nothing
      tags:
      - feeds
      operationId: match_records
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MatchResults'
              example:
                results:
                - id: null
                  entity: 4
                  probability: 0.998
                  candidates:
                  - id: c17
                    entity: 4
                    probability: 0.998
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: types
        description: Column types that replace the guessed ones, as `zip:text,seen:time`.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: The row of a CSV or xlsx file that names the columns, from 1. `true` is the first; `false`
          is none.
        schema:
          anyOf:
          - type: boolean
          - type: integer
            minimum: 0
            maximum: 100
        required: false
      - in: query
        name: delimiter
        description: What separates the fields of a CSV file.
        schema:
          type: string
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
        required: false
      - in: query
        name: decimal
        description: The decimal mark, which settles `1,234`.
        schema:
          type: string
          enum:
          - point
          - comma
        required: false
      - in: query
        name: dates
        description: The order that settles `01/02/2024`.
        schema:
          type: string
          enum:
          - day_first
          - month_first
        required: false
      - in: query
        name: sheet
        description: The name of the xlsx sheet to read.
        schema:
          type: string
        required: false
      - in: query
        name: charset
        description: The encoding of CSV or JSON, such as `windows-1251`.
        schema:
          type: string
        required: false
      requestBody:
        description: Records, plain or gzipped.
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - type: array
                items:
                  anyOf:
                  - type: object
                  - type: array
                    items:
                      type:
                      - number
                      - 'null'
                description: Each record is an object or an array of numbers.
              - type: object
                properties:
                  records:
                    type: array
                    items:
                      anyOf:
                      - type: object
                      - type: array
                        items:
                          type:
                          - number
                          - 'null'
                    description: Each record is an object or an array of numbers.
                description: The records under `records`, or a single record.
            example:
            - id: c17
              name: Ana Pérez
              email: ana@example.com
              city: Leeds
          text/csv:
            schema:
              type: string
              format: binary
          application/x-ndjson:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/records/{record_id}:
    get:
      summary: Read a record, its entity, and why it is there
      tags:
      - feeds
      operationId: get_feed_record
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlacedRecord'
              example:
                id: c17
                entity: 4
                probability: 0.998
                size: 2
                record:
                  id: c17
                  name: Ana Pérez
                  email: ana@example.com
                  city: Leeds
                reason:
                  a: c17
                  b: c52
                  probability: 0.61
                  same: true
                  prior: -5.2
                  neighbourhood: 0.8
                  learned: 0.0
                  fields:
                  - field: name
                    a: Ana
                    b: Anna
                    agreement: one_edit
                    swapped: false
                    evidence: 6.1
                  rule:
                    name: match_on
                    fields:
                    - email
                    records:
                    - c17
                    - c52
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
    - in: path
      name: record_id
      required: true
      schema:
        type: string
    delete:
      summary: Delete a record and its content
      tags:
      - feeds
      operationId: delete_feed_record
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: version
        description: The version of the delete, for a feed with a `version_field`. A stored record with a newer
          version stays. Records sent later with this version or an older one are ignored.
        schema:
          type: string
        required: false
      x-read-only: false
  /v1/feeds/{name}/deletions:
    post:
      summary: Delete records by id and version, all or none
      tags:
      - feeds
      operationId: delete_feed_records
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeletedResults'
              example:
                results:
                - id: c17
                  deleted: true
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: types
        description: Column types that replace the guessed ones, as `zip:text,seen:time`.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: The row of a CSV or xlsx file that names the columns, from 1. `true` is the first; `false`
          is none.
        schema:
          anyOf:
          - type: boolean
          - type: integer
            minimum: 0
            maximum: 100
        required: false
      - in: query
        name: delimiter
        description: What separates the fields of a CSV file.
        schema:
          type: string
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
        required: false
      - in: query
        name: decimal
        description: The decimal mark, which settles `1,234`.
        schema:
          type: string
          enum:
          - point
          - comma
        required: false
      - in: query
        name: dates
        description: The order that settles `01/02/2024`.
        schema:
          type: string
          enum:
          - day_first
          - month_first
        required: false
      - in: query
        name: sheet
        description: The name of the xlsx sheet to read.
        schema:
          type: string
        required: false
      - in: query
        name: charset
        description: The encoding of CSV or JSON, such as `windows-1251`.
        schema:
          type: string
        required: false
      - in: header
        name: Idempotency-Key
        description: Any unique text. If the same request is sent again with it within a day, it takes effect only
          once.
        schema:
          type: string
          maxLength: 255
      requestBody:
        description: Records, plain or gzipped.
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - type: array
                items:
                  anyOf:
                  - type: object
                  - type: array
                    items:
                      type:
                      - number
                      - 'null'
                description: Each record is an object or an array of numbers.
              - type: object
                properties:
                  records:
                    type: array
                    items:
                      anyOf:
                      - type: object
                      - type: array
                        items:
                          type:
                          - number
                          - 'null'
                    description: Each record is an object or an array of numbers.
                description: The records under `records`, or a single record.
            example:
            - id: c17
          text/csv:
            schema:
              type: string
              format: binary
          application/x-ndjson:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
      x-read-only: false
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/changes:
    get:
      summary: Read the log of changes, in order
      tags:
      - feeds
      operationId: get_changes
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Changes'
              example:
                items:
                - sequence: 9
                  type: merged
                  id: c17
                  entity: 4
                  previous: 7
                next: null
                cursor: 9-2f61c0a4d97be853
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/feeds/{name}/rebuild:
    post:
      summary: Relearn and regroup all of a feed's records, keeping entity ids
      tags:
      - feeds
      operationId: rebuild_feed
      responses:
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                status: succeeded
                progress: 1.0
                error: null
                created_at: '2027-01-02T08:00:00.000Z'
                started_at: '2027-01-02T08:00:00.000Z'
                finished_at: '2027-01-02T08:00:00.000Z'
                kind: fit
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                status: succeeded
                progress: 1.0
                error: null
                created_at: '2027-01-02T08:00:00.000Z'
                started_at: '2027-01-02T08:00:00.000Z'
                finished_at: '2027-01-02T08:00:00.000Z'
                kind: fit
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: header
        name: Idempotency-Key
        description: Any unique text. If the same request is sent again with it within a day, it takes effect only
          once.
        schema:
          type: string
          maxLength: 255
      - in: header
        name: Prefer
        description: '`wait=SECONDS` holds the reply until the job ends or the time is up.'
        schema:
          type: string
        example: wait=10
      x-read-only: false
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /healthz:
    get:
      summary: Check that the process answers
      tags:
      - operations
      operationId: check_health
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
              example:
                status: ok
        '403':
          $ref: '#/components/responses/Problem403'
        '422':
          $ref: '#/components/responses/Problem422'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
  /readyz:
    get:
      summary: Check that the database can be used
      description: The job queue is not checked. While it is down, every call is still answered, and jobs wait.
      tags:
      - operations
      operationId: check_readiness
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
              example:
                status: ok
        '403':
          $ref: '#/components/responses/Problem403'
        '422':
          $ref: '#/components/responses/Problem422'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
  /metrics:
    get:
      summary: Read the metrics, for Prometheus
      description: An operator's key gets all of them. Another key gets those of its team's monitors.
      tags:
      - operations
      operationId: get_metrics
      responses:
        '200':
          description: OK
          content:
            text/plain:
              schema:
                type: string
              example: 'isopleth_jobs{lane="small",status="queued"} 0.0

                '
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '422':
          $ref: '#/components/responses/Problem422'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
  /v1/jobs/{job_id}:
    get:
      summary: Read a job's status
      tags:
      - jobs
      operationId: get_job
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                status: succeeded
                progress: 1.0
                error: null
                created_at: '2027-01-02T08:00:00.000Z'
                started_at: '2027-01-02T08:00:00.000Z'
                finished_at: '2027-01-02T08:00:00.000Z'
                kind: fit
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: header
        name: Prefer
        description: '`wait=SECONDS` holds the reply until the job ends or the time is up.'
        schema:
          type: string
        example: wait=10
      x-read-only: true
    parameters:
    - in: path
      name: job_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      required: true
      schema:
        type: string
        minLength: 1
  /v1/jobs/{job_id}/cancel:
    post:
      summary: Stop a job
      description: A job that has ended stays as it is.
      tags:
      - jobs
      operationId: cancel_job
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                status: succeeded
                progress: 1.0
                error: null
                created_at: '2027-01-02T08:00:00.000Z'
                started_at: '2027-01-02T08:00:00.000Z'
                finished_at: '2027-01-02T08:00:00.000Z'
                kind: fit
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: false
    parameters:
    - in: path
      name: job_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models:
    post:
      summary: Fit a model
      description: 'The reply is 202, or 201 if the fit ended within `Prefer: wait`, whether or not it succeeded.'
      tags:
      - models
      operationId: create_model
      responses:
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                status: succeeded
                progress: 1.0
                error: null
                created_at: '2027-01-02T08:00:00.000Z'
                started_at: '2027-01-02T08:00:00.000Z'
                finished_at: '2027-01-02T08:00:00.000Z'
                name: null
                aliases: []
                dataset: 0665f3a1b2c3d47e5f6a7b8c
                algorithm: hdbscan
                params:
                  min_samples: 3
                  min_cluster_size: 4
                  max_distance: null
                distance:
                - fields:
                  - x
                  - y
                  metric: euclidean
                  weight: 1.0
                  scale: 1.0
                ignored_fields: []
                plan:
                  index: kd_tree
                  reason: Every term has coordinates.
                cut:
                  cut: eom
                  min_cluster_size: 4
                summary:
                  rows: 12
                  clusters: 2
                  noise: 0
                timings:
                  total: 0.002
                expires_at: null
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                status: succeeded
                progress: 1.0
                error: null
                created_at: '2027-01-02T08:00:00.000Z'
                started_at: '2027-01-02T08:00:00.000Z'
                finished_at: '2027-01-02T08:00:00.000Z'
                name: null
                aliases: []
                dataset: 0665f3a1b2c3d47e5f6a7b8c
                algorithm: hdbscan
                params:
                  min_samples: 3
                  min_cluster_size: 4
                  max_distance: null
                distance:
                - fields:
                  - x
                  - y
                  metric: euclidean
                  weight: 1.0
                  scale: 1.0
                ignored_fields: []
                plan:
                  index: kd_tree
                  reason: Every term has coordinates.
                cut:
                  cut: eom
                  min_cluster_size: 4
                summary:
                  rows: 12
                  clusters: 2
                  noise: 0
                timings:
                  total: 0.002
                expires_at: null
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: header
        name: Prefer
        description: '`wait=SECONDS` holds the reply until the job ends or the time is up.'
        schema:
          type: string
        example: wait=10
      - in: header
        name: Idempotency-Key
        description: Any unique text. If the same request is sent again with it within a day, it takes effect only
          once.
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Fit'
            example:
              records:
              - x: 0
                y: 0
              - x: 0
                y: 0.1
              - x: 0.1
                y: 0
              - x: 0.1
                y: 0.1
              - x: 0.2
                y: 0
              - x: 0.2
                y: 0.1
              - x: 5
                y: 0
              - x: 5
                y: 0.1
              - x: 5.1
                y: 0
              - x: 5.1
                y: 0.1
              - x: 5.2
                y: 0
              - x: 5.2
                y: 0.1
              algorithm: hdbscan
              params:
                min_samples: 3
                min_cluster_size: 4
              distance:
              - fields:
                - x
                - y
                metric: euclidean
        required: true
      x-read-only: false
    get:
      summary: List the models
      tags:
      - models
      operationId: list_models
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelPage'
              example:
                items:
                - id: 0665f3a1b2c3d47e5f6a7b8c
                  status: succeeded
                  progress: 1.0
                  error: null
                  created_at: '2027-01-02T08:00:00.000Z'
                  started_at: '2027-01-02T08:00:00.000Z'
                  finished_at: '2027-01-02T08:00:00.000Z'
                  name: null
                  aliases: []
                  dataset: 0665f3a1b2c3d47e5f6a7b8c
                  algorithm: hdbscan
                  params:
                    min_samples: 3
                    min_cluster_size: 4
                    max_distance: null
                  distance:
                  - fields:
                    - x
                    - y
                    metric: euclidean
                    weight: 1.0
                    scale: 1.0
                  ignored_fields: []
                  plan:
                    index: kd_tree
                    reason: Every term has coordinates.
                  cut:
                    cut: eom
                    min_cluster_size: 4
                  summary:
                    rows: 12
                    clusters: 2
                    noise: 0
                  timings:
                    total: 0.002
                  expires_at: null
                next: null
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '422':
          $ref: '#/components/responses/Problem422'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: search
        description: Only those whose name holds this text, in any case, or whose id is this. A model is also found
          by the name of an alias.
        schema:
          type: string
        required: false
      - in: query
        name: name
        description: Only those with exactly this name.
        schema:
          type: string
        required: false
      - in: query
        name: status
        description: Only those in this state.
        schema:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        required: false
      - in: query
        name: algorithm
        description: Only those of this algorithm.
        schema:
          type: string
        required: false
      - in: query
        name: dataset
        description: Only those of the dataset with this id.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: order
        description: Whether the oldest or the newest come first.
        schema:
          type: string
          enum:
          - oldest
          - newest
          default: oldest
        required: false
      x-read-only: true
  /v1/datasets/{dataset_id}/check:
    post:
      summary: Check a fit's settings, and show the distance that it would use
      description: It gives the errors that `POST /v1/models` would give for these settings, and stores nothing.
      tags:
      - models
      operationId: check_fit
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CheckedFit'
              example:
                params:
                  n_clusters: auto
                distance:
                - fields:
                  - x
                  - y
                  metric: euclidean
                  weight: 1.0
                  scale: 1.0
                ignored_fields: []
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FitSettings'
            example:
              algorithm: kmeans
        required: true
      x-read-only: true
    parameters:
    - in: path
      name: dataset_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}:
    get:
      summary: Read a model's status, settings and summary
      tags:
      - models
      operationId: get_model
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                status: succeeded
                progress: 1.0
                error: null
                created_at: '2027-01-02T08:00:00.000Z'
                started_at: '2027-01-02T08:00:00.000Z'
                finished_at: '2027-01-02T08:00:00.000Z'
                name: null
                aliases: []
                dataset: 0665f3a1b2c3d47e5f6a7b8c
                algorithm: hdbscan
                params:
                  min_samples: 3
                  min_cluster_size: 4
                  max_distance: null
                distance:
                - fields:
                  - x
                  - y
                  metric: euclidean
                  weight: 1.0
                  scale: 1.0
                ignored_fields: []
                plan:
                  index: kd_tree
                  reason: Every term has coordinates.
                cut:
                  cut: eom
                  min_cluster_size: 4
                summary:
                  rows: 12
                  clusters: 2
                  noise: 0
                timings:
                  total: 0.002
                expires_at: null
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: header
        name: Prefer
        description: '`wait=SECONDS` holds the reply until the job ends or the time is up.'
        schema:
          type: string
        example: wait=10
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
    patch:
      summary: Rename a model
      tags:
      - models
      operationId: rename_model
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                status: succeeded
                progress: 1.0
                error: null
                created_at: '2027-01-02T08:00:00.000Z'
                started_at: '2027-01-02T08:00:00.000Z'
                finished_at: '2027-01-02T08:00:00.000Z'
                name: null
                aliases: []
                dataset: 0665f3a1b2c3d47e5f6a7b8c
                algorithm: hdbscan
                params:
                  min_samples: 3
                  min_cluster_size: 4
                  max_distance: null
                distance:
                - fields:
                  - x
                  - y
                  metric: euclidean
                  weight: 1.0
                  scale: 1.0
                ignored_fields: []
                plan:
                  index: kd_tree
                  reason: Every term has coordinates.
                cut:
                  cut: eom
                  min_cluster_size: 4
                summary:
                  rows: 12
                  clusters: 2
                  noise: 0
                timings:
                  total: 0.002
                expires_at: null
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewName'
            example:
              name: shops
        required: true
      x-read-only: false
    delete:
      summary: Delete a model that has no alias, and stop its fit
      tags:
      - models
      operationId: delete_model
      responses:
        '204':
          description: No Content
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: false
  /v1/models/{model_id}/cancel:
    post:
      summary: Stop a fit
      description: A fit that has ended stays as it is.
      tags:
      - models
      operationId: cancel_model
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: 0665f3a1b2c3d47e5f6a7b8c
                status: succeeded
                progress: 1.0
                error: null
                created_at: '2027-01-02T08:00:00.000Z'
                started_at: '2027-01-02T08:00:00.000Z'
                finished_at: '2027-01-02T08:00:00.000Z'
                name: null
                aliases: []
                dataset: 0665f3a1b2c3d47e5f6a7b8c
                algorithm: hdbscan
                params:
                  min_samples: 3
                  min_cluster_size: 4
                  max_distance: null
                distance:
                - fields:
                  - x
                  - y
                  metric: euclidean
                  weight: 1.0
                  scale: 1.0
                ignored_fields: []
                plan:
                  index: kd_tree
                  reason: Every term has coordinates.
                cut:
                  cut: eom
                  min_cluster_size: 4
                summary:
                  rows: 12
                  clusters: 2
                  noise: 0
                timings:
                  total: 0.002
                expires_at: null
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: false
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/catalog:
    get:
      summary: List the algorithms, metrics and cuts, with their options
      tags:
      - models
      operationId: get_catalog
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Catalog'
              example:
                algorithms:
                - name: dbscan
                  summary: Dense regions.
                  params:
                    eps:
                      type: number
                metrics:
                - name: cosine
                  summary: Angles.
                  accepts:
                  - number
                  - vector
                  options: {}
                cuts:
                - name: radius
                  options:
                    eps:
                      type: number
                reduce:
                  dimensions:
                    type: integer
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '422':
          $ref: '#/components/responses/Problem422'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
  /v1/monitors/{name}:
    put:
      summary: Create a monitor, or change its settings
      tags:
      - monitors
      operationId: put_monitor
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Monitor'
              example:
                name: hosts
                fields:
                - cpu
                time_field: time
                key_fields:
                - host
                counters: null
                distance: null
                text_fields: null
                time_zone: null
                window: null
                false_alarm_rate: null
                direction: both
                min_duration: 0
                min_deviation: 0
                no_data_after: null
                query: null
                step: null
                backfill: null
                delay: null
                group_by: null
                sensitivity: null
                polling: null
                against: history
                records: 9000
                keys: 3
                alerting: 1
                no_data: 0
                created_at: '2027-01-02T08:00:00.000Z'
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Monitor'
              example:
                name: hosts
                fields:
                - cpu
                time_field: time
                key_fields:
                - host
                counters: null
                distance: null
                text_fields: null
                time_zone: null
                window: null
                false_alarm_rate: null
                direction: both
                min_duration: 0
                min_deviation: 0
                no_data_after: null
                query: null
                step: null
                backfill: null
                delay: null
                group_by: null
                sensitivity: null
                polling: null
                against: history
                records: 9000
                keys: 3
                alerting: 1
                no_data: 0
                created_at: '2027-01-02T08:00:00.000Z'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: header
        name: If-None-Match
        description: '`*` only creates. If the name is taken, nothing changes and the reply is 412.'
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/MonitorSettings'
            example:
              fields:
              - cpu
              time_field: time
              key_fields:
              - host
        required: false
      x-read-only: false
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
    get:
      summary: Describe a monitor
      tags:
      - monitors
      operationId: get_monitor
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Monitor'
              example:
                name: hosts
                fields:
                - cpu
                time_field: time
                key_fields:
                - host
                counters: null
                distance: null
                text_fields: null
                time_zone: null
                window: null
                false_alarm_rate: null
                direction: both
                min_duration: 0
                min_deviation: 0
                no_data_after: null
                query: null
                step: null
                backfill: null
                delay: null
                group_by: null
                sensitivity: null
                polling: null
                against: history
                records: 9000
                keys: 3
                alerting: 1
                no_data: 0
                created_at: '2027-01-02T08:00:00.000Z'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
    delete:
      summary: Delete a monitor and its history
      tags:
      - monitors
      operationId: delete_monitor
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: false
  /v1/monitors:
    get:
      summary: List the monitors, oldest first
      tags:
      - monitors
      operationId: list_monitors
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MonitorPage'
              example:
                items:
                - name: hosts
                  fields:
                  - cpu
                  time_field: time
                  key_fields:
                  - host
                  counters: null
                  distance: null
                  text_fields: null
                  time_zone: null
                  window: null
                  false_alarm_rate: null
                  direction: both
                  min_duration: 0
                  min_deviation: 0
                  no_data_after: null
                  query: null
                  step: null
                  backfill: null
                  delay: null
                  group_by: null
                  sensitivity: null
                  polling: null
                  against: history
                  records: 9000
                  keys: 3
                  alerting: 1
                  no_data: 0
                  created_at: '2027-01-02T08:00:00.000Z'
                next: null
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '422':
          $ref: '#/components/responses/Problem422'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: search
        description: Only those with this text in their name, in any case.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
  /v1/monitors/{name}/checks:
    post:
      summary: Judge records in order against those before them, and learn them
      description: The body may also be the reply of Prometheus's `/api/v1/query_range`, unchanged.
      tags:
      - monitors
      operationId: check_records
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VerdictResults'
              example:
                results:
                - key: web-1
                  time: '2027-01-02T08:00:00Z'
                  status: outlier
                  alert: true
                  episode: 2
                  ended: null
                  score: 7.0
                  p_value: 1.0e-07
                  expected:
                    cpu: 0.21
                  lower:
                    cpu: 0.12
                  upper:
                    cpu: 0.3
                  reasons:
                  - field: cpu
                    kind: value
                    value: 0.93
                    expected: 0.21
                    message: cpu is 0.93, above the 0.21 expected (0.12 to 0.3 is usual).
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: learn
        description: If false, nothing is stored, and each record is judged against the stored history alone.
        schema:
          type: boolean
          default: true
        required: false
      - in: query
        name: types
        description: Column types that replace the guessed ones, as `zip:text,seen:time`.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: The row of a CSV or xlsx file that names the columns, from 1. `true` is the first; `false`
          is none.
        schema:
          anyOf:
          - type: boolean
          - type: integer
            minimum: 0
            maximum: 100
        required: false
      - in: query
        name: delimiter
        description: What separates the fields of a CSV file.
        schema:
          type: string
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
        required: false
      - in: query
        name: decimal
        description: The decimal mark, which settles `1,234`.
        schema:
          type: string
          enum:
          - point
          - comma
        required: false
      - in: query
        name: dates
        description: The order that settles `01/02/2024`.
        schema:
          type: string
          enum:
          - day_first
          - month_first
        required: false
      - in: query
        name: sheet
        description: The name of the xlsx sheet to read.
        schema:
          type: string
        required: false
      - in: query
        name: charset
        description: The encoding of CSV or JSON, such as `windows-1251`.
        schema:
          type: string
        required: false
      - in: header
        name: Idempotency-Key
        description: Any unique text. If the same request is sent again with it within a day, it takes effect only
          once.
        schema:
          type: string
          maxLength: 255
      requestBody:
        description: Records, plain or gzipped.
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - type: array
                items:
                  anyOf:
                  - type: object
                  - type: array
                    items:
                      type:
                      - number
                      - 'null'
                description: Each record is an object or an array of numbers.
              - type: object
                properties:
                  records:
                    type: array
                    items:
                      anyOf:
                      - type: object
                      - type: array
                        items:
                          type:
                          - number
                          - 'null'
                    description: Each record is an object or an array of numbers.
                description: The records under `records`, or a single record.
            example:
            - time: '2027-01-02T08:00:00Z'
              host: web-1
              cpu: 0.93
          text/csv:
            schema:
              type: string
              format: binary
          application/x-ndjson:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
      x-read-only:
        learn: false
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/backtests:
    post:
      summary: List the alerts that a monitor's settings would have raised, and store nothing
      tags:
      - monitors
      operationId: backtest
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Backtest'
              example:
                results:
                - key: web-1
                  labels:
                    host: web-1
                  time: '2027-01-02T08:00:00Z'
                  end: '2027-01-02T08:20:00Z'
                  ended: recovered
                  score: 7.0
                  reasons:
                  - field: cpu
                    kind: value
                    value: 0.93
                    expected: 0.21
                    message: cpu is 0.93, above the 0.21 expected (0.12 to 0.3 is usual).
                alerts: 1
                keys: 3
                records: 9000
                warnings: []
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BacktestRequest'
            example:
              key_fields:
              - host
              records:
              - time: '2027-01-02T08:00:00Z'
                host: web-1
                cpu: 0.93
        required: true
      x-read-only: true
  /v1/monitors/{name}/keys:
    get:
      summary: List or search a monitor's keys, each with its latest status
      tags:
      - monitors
      operationId: list_monitor_keys
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MonitorKeyPage'
              example:
                items:
                - key: web-1
                  labels:
                    host: web-1
                  records: 3000
                  status: outlier
                  episode: 2
                  alerting: true
                  time: '2027-01-02T08:00:00Z'
                  checked_at: '2027-01-02T08:00:00.000Z'
                next: null
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: key
        description: Only this key.
        schema:
          type: string
        required: false
      - in: query
        name: search
        description: Terms that must all match, in any case. A plain term is any part of the key. `zone=eu` matches
          a label `zone` that starts with `eu`, and `zone="eu-1"` one that is exactly `eu-1`.
        schema:
          type: string
        required: false
      - in: query
        name: only
        description: Only the keys in this state.
        schema:
          type: string
          enum:
          - alerting
          - no_data
        required: false
      - in: query
        name: order
        description: '`trouble` lists keys in an episode and silent keys first, then outliers, then the rest. A
          key whose state changes between pages may then be missed, or listed twice.'
        schema:
          type: string
          enum:
          - key
          - trouble
          default: key
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
    delete:
      summary: Delete keys and their histories
      tags:
      - monitors
      operationId: delete_monitor_keys
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeletedKeys'
              example:
                deleted: 2
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: key
        description: Only this key.
        schema:
          type: string
        required: false
      - in: query
        name: idle
        description: Only the keys that have had no new record for this many seconds.
        schema:
          type: number
          minimum: 0
        required: false
      x-read-only: false
  /v1/monitors/{name}/history:
    get:
      summary: Read the records in the window, with their verdicts
      tags:
      - monitors
      operationId: get_monitor_history
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PastVerdictPage'
              example:
                items:
                - key: web-1
                  time: '2027-01-02T08:00:00Z'
                  status: outlier
                  alert: true
                  episode: 2
                  ended: null
                  score: 7.0
                  p_value: 1.0e-07
                  expected:
                    cpu: 0.21
                  lower:
                    cpu: 0.12
                  upper:
                    cpu: 0.3
                  reasons:
                  - field: cpu
                    kind: value
                    value: 0.93
                    expected: 0.21
                    message: cpu is 0.93, above the 0.21 expected (0.12 to 0.3 is usual).
                  values:
                    cpu: 0.93
                  episode_start: '2027-01-02T08:00:00Z'
                  episode_end: null
                  episode_ending: null
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: key
        description: Only this key's records.
        schema:
          type: string
        required: false
      - in: query
        name: outliers
        description: Only the outliers.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: start
        description: Only records from this time on, in ISO 8601 or since the epoch.
        schema:
          type: string
        required: false
      - in: query
        name: end
        description: Only records up to this time, itself included.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/monitors/{name}/episodes:
    get:
      summary: List a key's episodes in the window, newest first
      tags:
      - monitors
      operationId: list_monitor_episodes
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EpisodePage'
              example:
                items:
                - alerted: true
                  start: '2027-01-02T08:00:00Z'
                  end: null
                  ending: null
                  time: '2027-01-02T08:00:00Z'
                  episode: 2
                  score: 7.0
                  p_value: 1.0e-07
                  expected:
                    cpu: 0.21
                  lower:
                    cpu: 0.12
                  upper:
                    cpu: 0.3
                  reasons:
                  - field: cpu
                    kind: value
                    value: 0.93
                    expected: 0.21
                    message: cpu is 0.93, above the 0.21 expected (0.12 to 0.3 is usual).
                next: null
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: key
        description: The key. Leave it out for a monitor that has none.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/monitors/{name}/charts:
    get:
      summary: Read a key's number fields with their bands, thinned for drawing
      description: 'A period with more than 1,200 records is cut into 600 equal spans. Of each, only the lowest
        value, the

        highest value and the first outlier are given.'
      tags:
      - monitors
      operationId: list_monitor_charts
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MonitorCharts'
              example:
                items:
                - field: cpu
                  is_rate: false
                  time:
                  - 1798876740000
                  - 1798876800000
                  value:
                  - 0.2
                  - 0.93
                  expected:
                  - 0.21
                  - 0.21
                  lower:
                  - 0.12
                  - 0.12
                  upper:
                  - 0.3
                  - 0.3
                  outliers:
                  - 1
                  gaps: []
                next: null
                start: 1798876740000
                end: 1798876800000
                records: 2
                episodes:
                - - 1798876800000
                  - 1798876800000
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: key
        description: The key. Leave it out for a monitor that has none.
        schema:
          type: string
        required: false
      - in: query
        name: start
        description: From this time on, in ISO 8601 or since the epoch.
        schema:
          type: string
        required: false
      - in: query
        name: end
        description: Up to this time. If omitted, up to the newest record.
        schema:
          type: string
        required: false
      - in: query
        name: last
        description: 'In place of `start`: a duration such as `6h`, or `all`. With neither, the last 360 records,
          or enough to show a recent episode whole.'
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: name
      example: main
      required: true
      schema:
        type: string
        minLength: 1
  /v1/peer-checks:
    post:
      summary: Find the series that differ from their peers
      tags:
      - peer-checks
      operationId: check_peers
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PeerCheck'
              example:
                results:
                - metric:
                    instance: c
                  status: outlier
                  score: 3.1
                  pack: 0
                  intervals:
                  - start: 1798876800
                    end: 1798876920
                    direction: up
                band:
                  times:
                  - 1798876800
                  lower:
                  - 0.0
                  upper:
                  - 0.45
                  packs:
                  - labels: {}
                    size: 3
                    lower:
                    - 0.0
                    upper:
                    - 0.45
                warnings: []
                infos: []
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: sensitivity
        description: From 0 to 1. Higher narrows the band.
        schema:
          type: number
          minimum: 0
          maximum: 1
          default: 0.5
        required: false
      - in: query
        name: direction
        description: 'Which deviations count: those above what is expected, those below, or both.'
        schema:
          type: string
          enum:
          - both
          - up
          - down
          default: both
        required: false
      - in: query
        name: min_duration
        description: The seconds from an interval's first sample to its last. Without it, three samples.
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: min_deviation
        description: How far from its pack's median a value must be, in its own units.
        schema:
          type: number
          minimum: 0
          default: 0.0
        required: false
      - in: query
        name: group_by
        description: Labels, such as role. Only series with the same values of these are peers.
        schema:
          type: array
          items:
            type: string
          default: []
        required: false
      requestBody:
        description: The reply of Prometheus's `/api/v1/query_range`, unchanged.
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                data:
                  type: object
                  properties:
                    resultType:
                      type: string
                      enum:
                      - matrix
                    result:
                      type: array
                      items:
                        type: object
                        properties:
                          metric:
                            type: object
                          values:
                            type: array
                            items:
                              type: array
                              prefixItems:
                              - type: number
                              - type: string
                              minItems: 2
                              maxItems: 2
                        required:
                        - metric
                        - values
                  required:
                  - resultType
                  - result
              required:
              - data
            example:
              status: success
              data:
                resultType: matrix
                result:
                - metric:
                    instance: a
                  values:
                  - - 1798876800
                    - '0.21'
                  - - 1798876860
                    - '0.21'
                  - - 1798876920
                    - '0.21'
                - metric:
                    instance: b
                  values:
                  - - 1798876800
                    - '0.23'
                  - - 1798876860
                    - '0.23'
                  - - 1798876920
                    - '0.23'
                - metric:
                    instance: c
                  values:
                  - - 1798876800
                    - '0.9'
                  - - 1798876860
                    - '0.9'
                  - - 1798876920
                    - '0.9'
      x-read-only: true
  /v1/models/{model_id}/plots/{kind}.svg:
    get:
      summary: Draw a plot as SVG
      tags:
      - pictures
      operationId: get_svg_plot
      responses:
        '200':
          description: OK
          content:
            image/svg+xml:
              schema:
                type: string
                format: binary
              example: <svg>…</svg>
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: path
        name: kind
        required: true
        schema:
          type: string
          enum:
          - tree
          - density
          - mass
          - branch_mass
          - condensed
          - dendrogram
          - scatter
          - k_distance
          - silhouette
          - elbow
        example: tree
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
    - in: path
      name: kind
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/plots/{kind}.png:
    get:
      summary: Draw a plot as PNG
      tags:
      - pictures
      operationId: get_png_plot
      responses:
        '200':
          description: OK
          content:
            image/png:
              schema:
                type: string
                format: binary
              example: …
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: path
        name: kind
        required: true
        schema:
          type: string
          enum:
          - tree
          - density
          - mass
          - branch_mass
          - condensed
          - dendrogram
          - scatter
          - k_distance
          - silhouette
          - elbow
        example: tree
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
    - in: path
      name: kind
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/sample:
    get:
      summary: Read the positions of a sample of the records, for drawing as dots or lines
      tags:
      - pictures
      operationId: get_sample
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Sample'
              example:
                kind: fields
                axes:
                - x
                - y
                aspect: 1.0
                ids:
                - 0
                - 1
                x:
                - 0.1
                - 5.2
                y:
                - 0.0
                - 0.1
                lengths: null
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/view:
    get:
      summary: Read the sample's labels and the tree's outline under a cut, for drawing
      tags:
      - pictures
      operationId: get_view
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/View'
              example:
                cut: {}
                cuts: []
                summary:
                  rows: 2
                  clusters: 1
                  noise: 1
                total_size: 2
                palette:
                - '#2a6fdb'
                - '#c3c9d2'
                clusters:
                - label: 0
                  size: 1
                  colour: 0
                - label: -1
                  size: 1
                  colour: -1
                labels:
                - 0
                - -1
                colours:
                - 0
                - -1
                tree: null
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/legend:
    get:
      summary: List or search the clusters of a cut, each with its colour and its words
      description: The largest come first, and the noise last.
      tags:
      - pictures
      operationId: get_legend
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LegendEntryPage'
              example:
                items:
                - label: 0
                  size: 125
                  colour: 0
                  words:
                  - transfer
                  - money
                next: null
                total: 1
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: search
        description: Only the clusters that have each of these words in their label, name or words.
        schema:
          type: string
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/members:
    get:
      summary: Read the records of a branch or cluster, the most typical first
      tags:
      - pictures
      operationId: get_members
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MemberPage'
              example:
                items:
                - id: 3
                  x: 0.1
                  y: 0.1
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: node
        description: A node of the tree at the cut's `min_cluster_size`.
        schema:
          type: integer
          minimum: 0
        required: false
      - in: query
        name: label
        description: A cluster of the cut, or -1 for its noise.
        schema:
          type: integer
          minimum: -1
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/profile:
    get:
      summary: Describe a branch or cluster
      tags:
      - pictures
      operationId: get_profile
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Profile'
              example:
                size: 6
                exemplars:
                - 2
                - 3
                description:
                - field: x
                  kind: range
                  low: 0.0
                  high: 0.2
                  strength: 1.0
                sampled:
                - 0
                - 1
                - 2
                - 3
                - 4
                - 5
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: node
        description: A node of the tree at the cut's `min_cluster_size`.
        schema:
          type: integer
          minimum: 0
        required: false
      - in: query
        name: label
        description: A cluster of the cut, or -1 for its noise.
        schema:
          type: integer
          minimum: -1
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/datasets/{dataset_id}/distance:
    get:
      summary: Show the distance that a fit would choose
      tags:
      - pictures
      operationId: suggest_distance
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SuggestedDistance'
              example:
                distance:
                - fields:
                  - lat
                  - lon
                  metric: haversine
                  weight: 1.0
                  scale: 1.0
                ignored_fields:
                - name
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: group_by
        description: Rows with the same value in this column form one record.
        schema:
          type: string
        required: false
      - in: query
        name: order_by
        description: The column that orders the rows within a group.
        schema:
          type: string
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: dataset_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/tree:
    get:
      summary: Read a model's cluster tree
      tags:
      - results
      operationId: get_tree
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tree'
              example:
                nodes:
                - id: 0
                  parent: null
                  children: []
                  size: 12
                  start_level: 0.0
                  end_level: 7.9
                  start_mass: 0.0
                  end_mass: 1.0
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: min_cluster_size
        description: Leave out branches with fewer records.
        schema:
          type: integer
          minimum: 1
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/clusters:
    get:
      summary: Describe the clusters of a cut
      tags:
      - results
      operationId: get_clusters
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Clusters'
              example:
                cut:
                  cut: eom
                  min_cluster_size: 4
                noise: 0
                clusters:
                - label: 0
                  size: 6
                  node: 1
                  exemplars:
                  - 2
                  - 3
                  centre:
                    x: 0.1
                    y: 0.05
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: describe
        description: Add what sets each cluster apart.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: quality
        description: Add the silhouette and DBCV, from a bounded sample.
        schema:
          type: boolean
          default: false
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/labels:
    get:
      summary: Read each record's label under a cut, in input order
      tags:
      - results
      operationId: get_labels
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LabelPage'
              example:
                items:
                - id: 0
                  label: 0
                  probability: 1.0
                  core_distance: 0.1
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/predict:
    post:
      summary: Label new records
      tags:
      - results
      operationId: predict
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PredictionResults'
              example:
                results:
                - label: 1
                  probability: 0.97
                  outlier_score: 0.4
                  is_outlier: false
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: types
        description: Column types that replace the guessed ones, as `zip:text,seen:time`.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: The row of a CSV or xlsx file that names the columns, from 1. `true` is the first; `false`
          is none.
        schema:
          anyOf:
          - type: boolean
          - type: integer
            minimum: 0
            maximum: 100
        required: false
      - in: query
        name: delimiter
        description: What separates the fields of a CSV file.
        schema:
          type: string
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
        required: false
      - in: query
        name: decimal
        description: The decimal mark, which settles `1,234`.
        schema:
          type: string
          enum:
          - point
          - comma
        required: false
      - in: query
        name: dates
        description: The order that settles `01/02/2024`.
        schema:
          type: string
          enum:
          - day_first
          - month_first
        required: false
      - in: query
        name: sheet
        description: The name of the xlsx sheet to read.
        schema:
          type: string
        required: false
      - in: query
        name: charset
        description: The encoding of CSV or JSON, such as `windows-1251`.
        schema:
          type: string
        required: false
      requestBody:
        description: Records, plain or gzipped.
        required: true
        content:
          application/json:
            schema:
              anyOf:
              - type: array
                items:
                  anyOf:
                  - type: object
                  - type: array
                    items:
                      type:
                      - number
                      - 'null'
                description: Each record is an object or an array of numbers.
              - type: object
                properties:
                  records:
                    type: array
                    items:
                      anyOf:
                      - type: object
                      - type: array
                        items:
                          type:
                          - number
                          - 'null'
                    description: Each record is an object or an array of numbers.
                description: The records under `records`, or a single record.
            example:
            - x: 5.05
              y: 0.02
          text/csv:
            schema:
              type: string
              format: binary
          application/x-ndjson:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/outliers:
    get:
      summary: Rank the records, most outlying first
      tags:
      - results
      operationId: get_outliers
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OutlierPage'
              example:
                items:
                - id: 17
                  score: 9.3
                  p_value: 1.2e-07
                  is_outlier: true
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/explain:
    get:
      summary: Show what each term adds to the distance or match of two records
      tags:
      - results
      operationId: explain
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Explanation'
              example:
                a: 0
                b: 1
                distance: 0.1
                terms:
                - fields:
                  - x
                  - y
                  metric: euclidean
                  contribution: 0.1
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: a
        description: The id of one record.
        schema:
          type: string
        required: true
      - in: query
        name: b
        description: The id of the other.
        schema:
          type: string
        required: true
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/sweep:
    get:
      summary: Count clusters and noise over a range of one cut setting
      tags:
      - understanding
      operationId: get_sweep
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SweepResults'
              example:
                over: eps
                results:
                - value: 0.5
                  clusters: 2
                  noise: 1
                  largest: 6
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: over
        description: The cut setting that varies.
        schema:
          type: string
          enum:
          - min_cluster_size
          - max_cluster_size
          - k
          - eps
          - epsilon
          - level
          - log_level
          - mass
          - threshold
          default: min_cluster_size
        required: false
      - in: query
        name: start
        description: Its first value. By default, it is chosen from the tree.
        schema:
          type: number
          minimum: -1.0e+300
          maximum: 1.0e+300
        required: false
      - in: query
        name: stop
        description: Its last value. By default, it is chosen from the tree.
        schema:
          type: number
          minimum: -1.0e+300
          maximum: 1.0e+300
        required: false
      - in: query
        name: steps
        description: How many values, at most.
        schema:
          type: integer
          minimum: 1
          maximum: 200
          default: 20
        required: false
      - in: query
        name: spacing
        description: Equal steps or equal ratios. The default is linear if start and stop are given.
        schema:
          type: string
          enum:
          - linear
          - log
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/memberships:
    get:
      summary: Read how much each record belongs to each cluster, in input order
      tags:
      - understanding
      operationId: get_memberships
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MembershipPage'
              example:
                items:
                - id: 0
                  label: 1
                  labels:
                  - 1
                  - 0
                  memberships:
                  - 0.8
                  - 0.1
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: cut
        description: How to cut the tree. Without it, the other options or the fit decide.
        schema:
          type: string
          enum:
          - auto
          - eom
          - leaf
          - radius
          - level
          - mass
          - first_k
          - k_level
          - count
          - threshold
        required: false
      - in: query
        name: min_cluster_size
        description: The fewest records that make a cluster.
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: epsilon
        description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: max_cluster_size
        description: 'For the cut `eom`: a larger cluster yields to its children.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: allow_single_cluster
        description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
        schema:
          type: boolean
        required: false
      - in: query
        name: max_epsilon
        description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is
          noise.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: eps
        description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: level
        description: 'For the cut `level`: keep the records that are denser than this.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: log_level
        description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
        schema:
          type: number
        required: false
      - in: query
        name: mass
        description: 'For the cut `mass`: the least dense share to leave out.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: k
        description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
        schema:
          type: integer
          minimum: 1
        required: false
      - in: query
        name: threshold
        description: 'For the cut `threshold`: the least match probability.'
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: noise
        description: '`nearest` gives noise the nearest cluster''s label.'
        schema:
          type: string
          enum:
          - keep
          - nearest
        required: false
      - in: query
        name: noise_distance
        description: 'With `noise=nearest`: a label spreads only between records that are at most this far apart.'
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: top
        description: The most clusters that are listed for a record.
        schema:
          type: integer
          minimum: 1
          default: 20
        required: false
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/linkage:
    get:
      summary: Export the tree as the rows of a SciPy linkage matrix
      tags:
      - understanding
      operationId: get_linkage
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MergePage'
              example:
                items:
                - a: 0
                  b: 3
                  height: 0.1
                  size: 2
                next: null
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
          headers:
            X-Model-Id:
              description: The id of the model that answered.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      parameters:
      - in: query
        name: limit
        description: The most items on a page.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
          default: 1000
        required: false
      - in: query
        name: cursor
        description: The `next` of the previous page. Leave it out for the first page.
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: The format of the reply. JSON comes in pages, and the others give the whole table at once.
        schema:
          type: string
          enum:
          - json
          - csv
          - ndjson
          - arrow
          - parquet
          default: json
        required: false
      x-read-only: true
    parameters:
    - in: path
      name: model_id
      example: 0665f3a1b2c3d47e5f6a7b8c
      description: A model's id, or `@` and the name of an alias.
      required: true
      schema:
        type: string
        minLength: 1
tags:
- name: aliases
  description: Lasting names for models. `@name` stands wherever a model's id does.
- name: datasets
  description: Tables that are uploaded once and fitted many times.
- name: entities
  description: Steer the deduplication of a model or a feed, and read its merged records.
- name: feeds
  description: Deduplication as records arrive.
- name: operations
  description: For load balancers and monitoring.
- name: jobs
  description: Work that a worker does, such as a feed's rebuild.
- name: models
  description: Fit models and manage them. A fit is queued, and a worker runs it.
- name: monitors
  description: Records judged against their own history.
- name: peer-checks
  description: Series judged against the rest of their fleet.
- name: pictures
  description: Plots of a model, and what a page needs to draw its own.
- name: results
  description: Labels, predictions and outliers of a fitted model, under any cut, with no new fit.
- name: understanding
  description: Views of a fitted model that help to choose a cut and to read it.
openapi: 3.1.0
components:
  schemas:
    AgglomerativeParams:
      type: object
      properties:
        linkage:
          anyOf:
          - type: string
            enum:
            - single
            - complete
            - average
            - ward
          - type: 'null'
          description: How far apart two clusters are. Without it, ward for numbers, else average.
        n_clusters:
          anyOf:
          - type: integer
            minimum: 1
          - type: string
            enum:
            - auto
          default: auto
          description: The number of clusters; auto takes the tree's best cut.
      additionalProperties: false
      description: A hierarchy built by merging.
    CliqueParams:
      type: object
      properties:
        intervals:
          type: integer
          minimum: 2
          maximum: 100
          default: 10
          description: How many equal intervals each field is cut into.
        density:
          anyOf:
          - type: number
            minimum: 0.0001
            maximum: 1
          - type: 'null'
          description: A unit is dense if it holds over this share of the records. The default depends on their
            number.
        max_dimensions:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 9
          - type: 'null'
          description: The most fields of one cluster. Without it, as many as keep the clusters few.
        all_clusters:
          type: boolean
          default: false
          description: Also list the clusters whose records all have a better one's label.
      additionalProperties: false
      description: Clusters that show in only some of the fields.
    DbscanParams:
      type: object
      properties:
        eps:
          anyOf:
          - type: number
            exclusiveMinimum: 0
          - type: 'null'
          description: The radius of a neighbourhood. Without it, the knee of the sorted core distances.
        min_samples:
          type: integer
          minimum: 1
          maximum: 10000
          default: 5
          description: The neighbours, itself included, that make a record a core point.
        max_distance:
          anyOf:
          - type: number
            exclusiveMinimum: 0
          - type: 'null'
          description: The largest radius for later cuts; eps by default.
      additionalProperties: false
      description: Clusters of one density, at a radius, with noise.
    DedupParams:
      type: object
      properties:
        fields:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: 'The columns to compare, each a name or such as {"field": "amount", "as": "number"}. All
            but the id if omitted.'
        source_field:
          anyOf:
          - type: string
          - type: 'null'
          description: 'A column of sources: an entity has one record from each at most.'
        threshold:
          anyOf:
          - type: number
            minimum: 0.05
            maximum: 1
          - type: 'null'
          description: The probability that a match needs; 0.5 if omitted.
        match_on:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: Lists of columns, as in [["tax_id"], ["email", "dob"]]. Records that are equal in all of
            one list are one entity.
        must_agree:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: Columns in which the records of an entity may not differ. Blanks are allowed.
        decisions:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: 'Answers such as {"a": "c1", "b": "c2", "same": true}. Each holds, and the model learns from
            them.'
      additionalProperties: false
      description: Records that describe the same thing, with no labels and no settings.
    DivisiveParams:
      type: object
      properties:
        n_clusters:
          anyOf:
          - type: integer
            minimum: 1
          - type: string
            enum:
            - auto
          default: auto
          description: The number of clusters; auto takes the tree's best cut.
      additionalProperties: false
      description: A hierarchy built by splitting.
    GaussianMixtureParams:
      type: object
      properties:
        n_clusters:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 200
          - type: string
            enum:
            - auto
          default: auto
          description: The number of clusters; auto tries counts up to max_clusters.
        max_clusters:
          type: integer
          minimum: 2
          maximum: 200
          default: 100
          description: The most clusters that auto tries.
        criterion:
          type: string
          enum:
          - score
          - bic
          - silhouette
          default: score
          description: What auto goes by.
        covariance:
          type: string
          enum:
          - full
          - tied
          - diag
          - spherical
          default: full
          description: The shape of the components.
        n_init:
          type: integer
          minimum: 1
          maximum: 100
          default: 3
          description: Starts, of which the best is kept.
        seed:
          type: integer
          minimum: 0
          maximum: 4294967295
          default: 0
          description: Seeds the random starts.
      additionalProperties: false
      description: Elliptical clusters that may overlap.
    HdbscanParams:
      type: object
      properties:
        min_samples:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 10000
          - type: 'null'
          description: 'The neighbours, itself included, that make a record a core point. By default 6: fewer for
            tiny tables and tiny groups, and more where duplicates hide the clusters.'
        min_cluster_size:
          anyOf:
          - type: integer
            minimum: 2
          - type: string
            enum:
            - auto
          default: auto
          description: The fewest records that make a cluster; auto takes the tree's best cut.
        max_distance:
          anyOf:
          - type: number
            exclusiveMinimum: 0
          - type: 'null'
          description: Records farther apart than this are never neighbours.
        graph_layout:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Builds the tree on a layout of the neighbour graph. By default, for vectors of many dimensions
            when no other parameter is given.
      additionalProperties: false
      description: Clusters of any shape and density, with noise.
    KmeansParams:
      type: object
      properties:
        n_clusters:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 1000
          - type: string
            enum:
            - auto
          default: auto
          description: The number of clusters; auto tries counts up to max_clusters.
        max_clusters:
          type: integer
          minimum: 2
          maximum: 200
          default: 100
          description: The most clusters that auto tries.
        criterion:
          type: string
          enum:
          - score
          - silhouette
          - gap
          - bic
          default: score
          description: What auto goes by.
        n_init:
          type: integer
          minimum: 1
          maximum: 100
          default: 5
          description: Starts, of which the best is kept.
        seed:
          type: integer
          minimum: 0
          maximum: 4294967295
          default: 0
          description: Seeds the random starts.
      additionalProperties: false
      description: Round clusters around their means.
    KmedoidsParams:
      type: object
      properties:
        n_clusters:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 1000
          - type: string
            enum:
            - auto
          default: auto
          description: The number of clusters; auto tries counts up to max_clusters.
        max_clusters:
          type: integer
          minimum: 2
          maximum: 200
          default: 100
          description: The most clusters that auto tries.
        sample_size:
          type: integer
          minimum: 100
          maximum: 20000
          default: 5000
          description: The most records that are compared each with each.
        n_init:
          type: integer
          minimum: 1
          maximum: 100
          default: 2
          description: Starts, of which the best is kept.
        seed:
          type: integer
          minimum: 0
          maximum: 4294967295
          default: 0
          description: Seeds the random starts.
      additionalProperties: false
      description: Clusters around typical records, for any distance.
    LevelSetTreeParams:
      type: object
      properties:
        k:
          anyOf:
          - type: integer
            minimum: 2
            maximum: 10000
          - type: 'null'
          description: 'The neighbours, itself included, that give a record its density and edges. By default 10:
            fewer for tiny tables and tiny groups, and more where numbers repeat.'
        prune_threshold:
          anyOf:
          - type: integer
            minimum: 1
          - type: string
            enum:
            - auto
          default: auto
          description: The fewest records in a node, whose leaves are the clusters; auto takes the tree's best cut.
      additionalProperties: false
      description: The modes of the density, and how they part as it rises.
    MeanShiftParams:
      type: object
      properties:
        bandwidth:
          anyOf:
          - type: number
            exclusiveMinimum: 0
          - type: 'null'
          description: The flat kernel's radius, or the Gaussian's deviation. By default, it is chosen from the
            data.
        kernel:
          type: string
          enum:
          - flat
          - gaussian
          default: flat
          description: How neighbours are weighted.
        adaptive:
          type: boolean
          default: false
          description: Give each record its own bandwidth, wider where records are sparse.
        max_iterations:
          type: integer
          minimum: 1
          maximum: 10000
          default: 300
          description: The most steps of one climb.
      additionalProperties: false
      description: One cluster for each peak of the density.
    OutliersParams:
      type: object
      properties:
        false_alarm_rate:
          type: number
          exclusiveMinimum: 0
          maximum: 0.5
          default: 0.001
          description: The chance that a healthy record is called an outlier.
      additionalProperties: false
      description: Scores and p-values for unusual records.
    SpectralParams:
      type: object
      properties:
        n_clusters:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 200
          - type: string
            enum:
            - auto
          default: auto
          description: The number of clusters; auto tries counts up to max_clusters.
        max_clusters:
          type: integer
          minimum: 2
          maximum: 200
          default: 20
          description: The most clusters that auto tries.
        n_neighbors:
          type: integer
          minimum: 2
          maximum: 200
          default: 10
          description: The neighbours of a record, itself included.
        seed:
          type: integer
          minimum: 0
          maximum: 4294967295
          default: 0
          description: Seeds the random starts.
      additionalProperties: false
      description: Clusters that are well connected, of any shape.
    AutoregressiveTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - autoregressive
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        order:
          type: integer
          minimum: 1
          maximum: 64
          default: 3
          description: How many earlier steps predict the next. A series needs more.
      additionalProperties: false
      required:
      - fields
      - metric
      description: Compares the coefficients of a Yule-Walker autoregression of each attribute.
    ChamferTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - chamfer
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        ground:
          type: string
          enum:
          - euclidean
          - haversine
          default: euclidean
          description: The distance between two points. haversine takes latitude, then longitude, and gives metres.
      additionalProperties: false
      required:
      - fields
      - metric
      description: The mean distance from one track's points to the other's nearest, in whichever direction is larger.
    ChebyshevTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - chebyshev
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: The largest absolute difference.
    CosineTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - cosine
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: 1 - the cosine of the angle between two vectors. A vector of zeros counts as missing.
    CrossCorrelationTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - cross_correlation
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        max_lag:
          anyOf:
          - type: integer
            minimum: 0
          - type: 'null'
          description: The largest lag, in steps. Null allows any.
        min_overlap:
          type: number
          exclusiveMinimum: 0
          maximum: 1
          default: 0.5
          description: The share of the shorter series that must overlap at a lag.
      additionalProperties: false
      required:
      - fields
      - metric
      description: 1 - the best Pearson correlation over lags in both directions, averaged over the attributes.
    CyclicTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - cyclic
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        period:
          type: number
          exclusiveMinimum: 0
          maximum: 1.0e+100
          description: 'One full turn: 360 for degrees, 24 for hours, 86400 for a day.'
      additionalProperties: false
      required:
      - fields
      - metric
      - period
      description: The shorter way round a circle, summed over the fields. A time is seconds since 1970, in UTC.
    DamerauTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - damerau
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        fold_case:
          type: boolean
          default: false
          description: Ignore the difference between capital and small letters.
        fold_accents:
          type: boolean
          default: false
          description: Ignore accents, and read ligatures and wide forms as plain letters.
        normalize:
          type: boolean
          default: false
          description: Divide the edits by the length of the longer string.
      additionalProperties: false
      required:
      - fields
      - metric
      description: As levenshtein, but swapping two neighbours is one edit (optimal string alignment).
    DistributionTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - distribution
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: Compares the mean and standard deviation of a normal distribution fitted to each attribute.
    DtwTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - dtw
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        window:
          anyOf:
          - type: integer
            minimum: 0
          - type: 'null'
          description: The largest shift, in steps, beyond the difference in length. Null allows any.
      additionalProperties: false
      required:
      - fields
      - metric
      description: 'Dynamic time warping: the root of the least sum of squared gaps, over all ways to align the
        steps.'
    EuclideanTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - euclidean
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: The straight-line distance. For groups of equal length, it is summed over the fields.
    ExactTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - exact
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: 0 if all the fields are equal, else 1.
    FeaturesTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - features
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: Compares level, spread, trend, lag-1 autocorrelation and the amplitude in six frequency bands.
    GaussianKernelTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - gaussian_kernel
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: 1 - exp(-s), where s is the sum of squared differences.
    GowerTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - gower
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: 'The mean over fields of the gap over the range (numbers, times) or of 0 and 1 (categories).


        Missing fields are skipped.'
    HammingTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - hamming
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: The share of fields, or of a vector's positions, that differ. Missing fields are skipped.
    HausdorffTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - hausdorff
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        ground:
          type: string
          enum:
          - euclidean
          - haversine
          default: euclidean
          description: The distance between two points. haversine takes latitude, then longitude, and gives metres.
      additionalProperties: false
      required:
      - fields
      - metric
      description: The farthest that any point of either track lies from the other track.
    HaversineTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - haversine
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: Metres over the globe. The fields are latitude, then longitude, in degrees.
    JaccardTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - jaccard
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        tokens:
          type: string
          default: words
          description: 'How text is split: `words`, or `chars:N` for every N characters in a row.'
        stop_words:
          anyOf:
          - type: string
            enum:
            - english
          - type: array
            items:
              type: string
          - type: 'null'
          description: 'Words, items or keys to leave out: a list, or `english`.'
        fold_case:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Ignore case. Null ignores it in text, but not in lists or dicts.
        fold_accents:
          type: boolean
          default: false
          description: Ignore accents, and read ligatures and wide forms as plain letters.
      additionalProperties: false
      required:
      - fields
      - metric
      description: The share of two records' distinct tokens that only one of them has.
    JaroWinklerTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - jaro_winkler
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        fold_case:
          type: boolean
          default: false
          description: Ignore the difference between capital and small letters.
        fold_accents:
          type: boolean
          default: false
          description: Ignore accents, and read ligatures and wide forms as plain letters.
      additionalProperties: false
      required:
      - fields
      - metric
      description: One minus the Jaro-Winkler similarity, from 0 to 1. It favours a shared start, which suits names.
    KsTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - ks
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        measure:
          type: string
          enum:
          - statistic
          - p_value
          default: statistic
          description: The gap itself, or 1 - its p-value, which is near 1 for any two large samples that differ.
      additionalProperties: false
      required:
      - fields
      - metric
      description: 'Kolmogorov-Smirnov: the largest gap between two samples'' distributions, summed over the attributes.'
    LevenshteinTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - levenshtein
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        fold_case:
          type: boolean
          default: false
          description: Ignore the difference between capital and small letters.
        fold_accents:
          type: boolean
          default: false
          description: Ignore accents, and read ligatures and wide forms as plain letters.
        normalize:
          type: boolean
          default: false
          description: Divide the edits by the length of the longer string.
      additionalProperties: false
      required:
      - fields
      - metric
      description: The fewest insertions, deletions and substitutions of characters that make two strings equal.
    MahalanobisTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - mahalanobis
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: Euclidean after whitening by the fitted covariance. Directions that do not vary are left out.
    ManhattanTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - manhattan
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: The sum of absolute differences.
    MinkowskiTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - minkowski
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        p:
          type: number
          minimum: 1
          default: 2.0
          description: 'The power: 1 is manhattan, 2 is euclidean.'
      additionalProperties: false
      required:
      - fields
      - metric
      description: The p-th root of the sum of absolute differences to the power p.
    SemanticTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - semantic
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        model:
          type: string
          default: Xenova/all-MiniLM-L6-v2
          description: 'A sentence model in ONNX form: a name on the Hugging Face hub, or a folder.'
      additionalProperties: false
      required:
      - fields
      - metric
      description: '1 - the cosine between the texts'' sentence embeddings: near for texts that mean much the same.'
    SquaredEuclideanTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - squared_euclidean
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: The sum of squared differences.
    SummaryTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - summary
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        statistics:
          type: array
          items:
            type: string
          default:
          - mean
          - std
          - min
          - max
          description: Any of mean, std, min, max, median, sum, count.
      additionalProperties: false
      required:
      - fields
      - metric
      description: Compares statistics of each attribute, whatever the order of its values.
    TemplateTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - template
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: 'Jaccard on the fixed words of log lines: 0 for lines that differ only in numbers, ids or names.'
    TfidfCosineTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - tfidf_cosine
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        tokens:
          type: string
          default: words
          description: 'How text is split: `words`, or `chars:N` for every N characters in a row.'
        stop_words:
          anyOf:
          - type: string
            enum:
            - english
          - type: array
            items:
              type: string
          - type: 'null'
          description: 'Words, items or keys to leave out: a list, or `english`.'
        fold_case:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Ignore case. Null ignores it in text, but not in lists or dicts.
        fold_accents:
          type: boolean
          default: false
          description: Ignore accents, and read ligatures and wide forms as plain letters.
      additionalProperties: false
      required:
      - fields
      - metric
      description: One minus the cosine of the token counts, with tokens that are rare in the dataset weighing more.
    TimeTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - time
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
      additionalProperties: false
      required:
      - fields
      - metric
      description: Seconds apart, summed over the fields. A number is read as seconds.
    WeightedJaccardTerm:
      type: object
      properties:
        fields:
          type: array
          items:
            type: string
          description: The fields that this term compares.
        metric:
          type: string
          enum:
          - weighted_jaccard
        weight:
          type: number
          minimum: 0
          maximum: 1000000000000.0
          default: 1.0
          description: Multiplies the term.
        scale:
          anyOf:
          - type: number
            minimum: 1.0e-200
            maximum: 1.0e+200
          - type: string
            enum:
            - auto
          default: auto
          description: Divides the term; auto is its typical distance. The default is auto among several terms,
            else 1.
        standardize:
          type: string
          enum:
          - none
          - zscore
          - minmax
          - robust
          default: none
          description: Rescales each number from the fitted data, before the metric.
        tokens:
          type: string
          default: words
          description: 'How text is split: `words`, or `chars:N` for every N characters in a row.'
        stop_words:
          anyOf:
          - type: string
            enum:
            - english
          - type: array
            items:
              type: string
          - type: 'null'
          description: 'Words, items or keys to leave out: a list, or `english`.'
        fold_case:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Ignore case. Null ignores it in text, but not in lists or dicts.
        fold_accents:
          type: boolean
          default: false
          description: Ignore accents, and read ligatures and wide forms as plain letters.
      additionalProperties: false
      required:
      - fields
      - metric
      description: As jaccard, but a token counts as often as it occurs, and a dict's key as much as its value.
    Problem:
      type: object
      properties:
        code:
          type: string
          description: The kind of error, for programs to test. It does not change between releases.
        detail:
          type: string
          description: What went wrong and what to do about it, for people to read.
        errors:
          type: object
          description: The messages for each field of the request that is at fault.
          additionalProperties:
            type: array
            items:
              type: string
        title:
          type: string
        status:
          type: integer
        request_id:
          type: string
          description: Finds the request in the service's log.
      required:
      - code
      - detail
      - errors
      - request_id
      - status
      - title
      additionalProperties: true
    AliasSettings:
      type: object
      properties:
        model:
          type: string
          pattern: ^[^\x00]*$
          description: A model's id, or another `@name` to copy.
        cut:
          type:
          - object
          - 'null'
          properties:
            cut:
              anyOf:
              - type: string
                enum:
                - auto
                - eom
                - leaf
                - radius
                - level
                - mass
                - first_k
                - k_level
                - count
                - threshold
              - type: 'null'
              description: How to cut the tree. Without it, the other options or the fit decide.
            min_cluster_size:
              anyOf:
              - type: integer
                minimum: 1
              - type: 'null'
              description: The fewest records that make a cluster.
            epsilon:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
            max_cluster_size:
              anyOf:
              - type: integer
                minimum: 1
              - type: 'null'
              description: 'For the cut `eom`: a larger cluster yields to its children.'
            allow_single_cluster:
              anyOf:
              - type: boolean
              - type: 'null'
              description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
            max_epsilon:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance
                is noise.'
            eps:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
            level:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'For the cut `level`: keep the records that are denser than this.'
            log_level:
              anyOf:
              - type: number
              - type: 'null'
              description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
            mass:
              anyOf:
              - type: number
                minimum: 0
                maximum: 1
              - type: 'null'
              description: 'For the cut `mass`: the least dense share to leave out.'
            k:
              anyOf:
              - type: integer
                minimum: 1
              - type: 'null'
              description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
            threshold:
              anyOf:
              - type: number
                minimum: 0
                maximum: 1
              - type: 'null'
              description: 'For the cut `threshold`: the least match probability.'
            noise:
              anyOf:
              - type: string
                enum:
                - keep
                - nearest
              - type: 'null'
              description: '`nearest` gives noise the nearest cluster''s label.'
            noise_distance:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'With `noise=nearest`: a label spreads only between records that are at most this far
                apart.'
          additionalProperties: false
          description: 'The cut for calls that give none. `{}` is the model''s own. If omitted: as when the alias
            last stood for this model, or else as the fit''s `align_with` carried over.'
        cluster_names:
          type:
          - object
          - 'null'
          propertyNames:
            pattern: ^(-1|0|[1-9][0-9]{0,8})$
          maxProperties: 10000
          additionalProperties:
            type: string
            minLength: 1
            maxLength: 200
          description: 'All the names, by label under that cut. -1 is noise, and `{}` clears them. If omitted: as
            when the alias last stood for this model, or else as the fit''s `align_with` carried over.'
      required:
      - model
      additionalProperties: false
    Alias:
      type: object
      properties:
        name:
          type: string
        model:
          type: string
        cut:
          type: object
          description: The cut for calls that give none. Empty for the model's own.
          additionalProperties: {}
        cluster_names:
          type: object
          additionalProperties:
            type: string
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
      required:
      - cluster_names
      - created_at
      - cut
      - model
      - name
      - updated_at
      additionalProperties: true
    NewClusterNames:
      type: object
      properties:
        cluster_names:
          type: object
          propertyNames:
            pattern: ^(-1|0|[1-9][0-9]{0,8})$
          maxProperties: 10000
          additionalProperties:
            type:
            - string
            - 'null'
            minLength: 1
            maxLength: 200
          description: The names to change, by label. Null removes a name. Other clusters keep theirs.
        if_model:
          type:
          - string
          - 'null'
          description: A model's id. If the alias stands for another by now, the reply is 409.
        if_cut:
          type:
          - object
          - 'null'
          properties:
            cut:
              anyOf:
              - type: string
                enum:
                - auto
                - eom
                - leaf
                - radius
                - level
                - mass
                - first_k
                - k_level
                - count
                - threshold
              - type: 'null'
              description: How to cut the tree. Without it, the other options or the fit decide.
            min_cluster_size:
              anyOf:
              - type: integer
                minimum: 1
              - type: 'null'
              description: The fewest records that make a cluster.
            epsilon:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'For the cuts `eom` and `leaf`: undo splits below this distance.'
            max_cluster_size:
              anyOf:
              - type: integer
                minimum: 1
              - type: 'null'
              description: 'For the cut `eom`: a larger cluster yields to its children.'
            allow_single_cluster:
              anyOf:
              - type: boolean
              - type: 'null'
              description: 'For the cuts `eom` and `leaf`: the whole tree may be the one cluster.'
            max_epsilon:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance
                is noise.'
            eps:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'For the cut `radius`: DBSCAN''s radius, or the height on a linkage tree.'
            level:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'For the cut `level`: keep the records that are denser than this.'
            log_level:
              anyOf:
              - type: number
              - type: 'null'
              description: 'For the cut `level`: the natural logarithm of `level`, in its place.'
            mass:
              anyOf:
              - type: number
                minimum: 0
                maximum: 1
              - type: 'null'
              description: 'For the cut `mass`: the least dense share to leave out.'
            k:
              anyOf:
              - type: integer
                minimum: 1
              - type: 'null'
              description: 'For the cuts `count`, `first_k` and `k_level`: the number of clusters.'
            threshold:
              anyOf:
              - type: number
                minimum: 0
                maximum: 1
              - type: 'null'
              description: 'For the cut `threshold`: the least match probability.'
            noise:
              anyOf:
              - type: string
                enum:
                - keep
                - nearest
              - type: 'null'
              description: '`nearest` gives noise the nearest cluster''s label.'
            noise_distance:
              anyOf:
              - type: number
                minimum: 0
              - type: 'null'
              description: 'With `noise=nearest`: a label spreads only between records that are at most this far
                apart.'
          additionalProperties: false
          description: The alias's `cut` as you read it. If it has another by now, the reply is 409.
      required:
      - cluster_names
      additionalProperties: false
    AliasPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Alias'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    OddCell:
      type: object
      properties:
        row:
          type: integer
          description: Its row, counted from 1 and without the header.
        value:
          type: string
          description: The cell's text, up to 100 characters.
        expected:
          type: string
          enum:
          - number
          - time
          description: The type of most of the column's other cells.
      required:
      - expected
      - row
      - value
      additionalProperties: true
    Column:
      type: object
      properties:
        name:
          type: string
        type:
          type: string
          enum:
          - number
          - text
          - boolean
          - time
          - vector
          - list
          - dict
        kind:
          type: string
          enum:
          - key
          - code
          - category
          - place
          - number
          - text
          - time
          - vector
          - list
          - dict
          description: What the column seems to hold, judged by its values and its heading. Absent from datasets
            that an earlier release stored.
        missing:
          type: integer
          description: How many rows have no value.
        odd_cell:
          description: In a text column of mostly numbers or times, the first cell that is not one.
          $ref: '#/components/schemas/OddCell'
      required:
      - missing
      - name
      - type
      additionalProperties: true
    Dataset:
      type: object
      properties:
        id:
          type: string
        name:
          type:
          - string
          - 'null'
        rows:
          type: integer
        id_field:
          type:
          - string
          - 'null'
          description: The column that holds the ids. Null if the ids are row numbers, from 0.
        columns:
          type: array
          items:
            $ref: '#/components/schemas/Column'
        created_at:
          type: string
          format: date-time
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - columns
      - created_at
      - expires_at
      - id
      - id_field
      - name
      - rows
      additionalProperties: true
    DatasetPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Dataset'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    NewName:
      type: object
      properties:
        name:
          type:
          - string
          - 'null'
          description: The new name. Null removes the name.
      required:
      - name
      additionalProperties: false
    Record:
      type: object
      properties: {}
      additionalProperties: true
    RecordPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Record'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    FieldEvidence:
      type: object
      properties:
        field:
          type: string
        a:
          type:
          - string
          - 'null'
        b:
          type:
          - string
          - 'null'
        agreement:
          type: string
          enum:
          - blank
          - same
          - one_edit
          - two_edits
          - prefix
          - similar
          - different
        swapped:
          type: boolean
          description: True if the value agrees with another field of the other record.
        evidence:
          type: number
          description: This field's weight of evidence in bits. Above 0 it speaks for a match, and below 0 against.
      required:
      - a
      - agreement
      - b
      - evidence
      - field
      - swapped
      additionalProperties: true
    ExplainedPair:
      type: object
      properties:
        a:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        b:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        probability:
          type: number
          description: The probability that the two records match, judged by this pair's evidence.
        same:
          type: boolean
          description: Whether they are in one entity now.
        prior:
          type: number
          description: The log2 odds that no single field accounts for. Add the `evidence` of all the fields to
            get the pair's log2 odds.
        neighbourhood:
          type: number
          description: The part of `prior` that comes from the two records' other candidate matches.
        learned:
          type: number
          description: The part of `prior` that was learned from decisions.
        fields:
          type: array
          items:
            $ref: '#/components/schemas/FieldEvidence'
      required:
      - a
      - b
      - fields
      - learned
      - neighbourhood
      - prior
      - probability
      - same
      additionalProperties: true
    ExplainedPairPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/ExplainedPair'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    PairScores:
      type: object
      properties:
        threshold:
          type: number
        precision:
          type:
          - number
          - 'null'
          description: Null if no pair is merged.
        recall:
          type:
          - number
          - 'null'
          description: Null if no pair is labelled the same.
        f1:
          type:
          - number
          - 'null'
        true_positives:
          type: integer
        false_positives:
          type: integer
        false_negatives:
          type: integer
        true_negatives:
          type: integer
      required:
      - f1
      - false_negatives
      - false_positives
      - precision
      - recall
      - threshold
      - true_negatives
      - true_positives
      additionalProperties: true
    Mistake:
      type: object
      properties:
        a:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        b:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        same:
          type: boolean
          description: What your label said.
        probability:
          type: number
          description: The highest threshold that puts them in one entity.
      required:
      - a
      - b
      - probability
      - same
      additionalProperties: true
    Evaluation:
      type: object
      properties:
        threshold:
          type: number
        precision:
          type:
          - number
          - 'null'
          description: Null if no pair is merged.
        recall:
          type:
          - number
          - 'null'
          description: Null if no pair is labelled the same.
        f1:
          type:
          - number
          - 'null'
        true_positives:
          type: integer
        false_positives:
          type: integer
        false_negatives:
          type: integer
        true_negatives:
          type: integer
        pairs:
          type: integer
          description: The number of distinct labelled pairs.
        decided:
          type: integer
          description: How many of the pairs are also stored as decisions. Those are no fair test, since decisions
            are always obeyed.
        thresholds:
          type: array
          items:
            $ref: '#/components/schemas/PairScores'
        mistakes:
          type: array
          description: Pairs whose result differs from your label, the most confident mistake first.
          items:
            $ref: '#/components/schemas/Mistake'
      required:
      - decided
      - f1
      - false_negatives
      - false_positives
      - mistakes
      - pairs
      - precision
      - recall
      - threshold
      - thresholds
      - true_negatives
      - true_positives
      additionalProperties: true
    MergedRecord:
      type: object
      properties:
        entity:
          type: integer
          description: 'The entity: its label in a model, or its id in a feed.'
        size:
          type: integer
        members:
          type: array
          items:
            type:
            - string
            - number
            - boolean
            description: A record's id.
      required:
      - entity
      - members
      - size
      additionalProperties: true
    MergedRecordPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/MergedRecord'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    Entity:
      type: object
      properties:
        entity:
          type: integer
          description: The entity's id. If the one that you asked for was merged into another, this is the other's.
        members:
          type: array
          items:
            type:
            - string
            - number
            - boolean
            description: A record's id.
        record:
          type: object
          description: The merged record, with one value for each column.
          additionalProperties: {}
        records:
          type: array
          items:
            type: object
            additionalProperties: {}
      required:
      - entity
      - members
      - record
      - records
      additionalProperties: true
    FoundRecord:
      type: object
      properties:
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        matches:
          type: boolean
          description: Whether it holds the words of `search`.
        record:
          type: object
          additionalProperties: {}
      required:
      - id
      - matches
      - record
      additionalProperties: true
    FoundEntity:
      type: object
      properties:
        entity:
          type: integer
          description: 'The entity: its label in a model, or its id in a feed.'
        size:
          type: integer
        record:
          type: object
          description: The merged record. All values are text.
          additionalProperties: {}
        members:
          type: array
          description: Its records. Those that match the search come first.
          items:
            $ref: '#/components/schemas/FoundRecord'
      required:
      - entity
      - members
      - record
      - size
      additionalProperties: true
    FoundEntityPage:
      type: object
      properties:
        model:
          type: string
          description: In a call through an alias, the id of the model that answered.
        items:
          type: array
          items:
            $ref: '#/components/schemas/FoundEntity'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
        total:
          type: integer
          description: The number of items on all pages.
      required:
      - items
      - next
      - total
      additionalProperties: true
    Rule:
      type: object
      properties:
        name:
          type: string
          enum:
          - decision
          - must_agree
          - match_on
          - source_field
        fields:
          type: array
          items:
            type: string
        records:
          type: array
          description: The two records that the rule applies to. They may be other members of the pair's entities.
          items:
            type:
            - string
            - number
            - boolean
            description: A record's id.
      required:
      - fields
      - name
      - records
      additionalProperties: true
    RuledPair:
      type: object
      properties:
        a:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        b:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        probability:
          type: number
          description: The probability that the two records match, judged by this pair's evidence.
        same:
          type: boolean
          description: Whether they are in one entity now.
        prior:
          type: number
          description: The log2 odds that no single field accounts for. Add the `evidence` of all the fields to
            get the pair's log2 odds.
        neighbourhood:
          type: number
          description: The part of `prior` that comes from the two records' other candidate matches.
        learned:
          type: number
          description: The part of `prior` that was learned from decisions.
        fields:
          type: array
          items:
            $ref: '#/components/schemas/FieldEvidence'
        rule:
          description: The rule or decision that settled this pair. Null if the evidence did.
          anyOf:
          - $ref: '#/components/schemas/Rule'
          - type: 'null'
      required:
      - a
      - b
      - fields
      - learned
      - neighbourhood
      - prior
      - probability
      - rule
      - same
      additionalProperties: true
    Reason:
      type: object
      properties:
        model:
          type: string
          description: In a call through an alias, the id of the model that answered.
        reason:
          description: The record's strongest match within its entity or, if it is alone, the match that it came
            closest to.
          anyOf:
          - $ref: '#/components/schemas/RuledPair'
          - type: 'null'
      required:
      - reason
      additionalProperties: true
    Decision:
      type: object
      properties:
        a:
          type:
          - string
          - integer
          description: A record's id.
        b:
          type:
          - string
          - integer
          description: The other record's id.
        same:
          type: boolean
      required:
      - a
      - b
      - same
      additionalProperties: false
    Decided:
      type: object
      properties:
        a:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        b:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        same:
          type: boolean
        entities:
          type: array
          description: The entities of `a` and of `b` after the decision.
          items:
            type: integer
      required:
      - a
      - b
      - entities
      - same
      additionalProperties: true
    DecidedResults:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Decided'
      required:
      - results
      additionalProperties: true
    StoredDecision:
      type: object
      properties:
        a:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        b:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        same:
          type: boolean
        decided_at:
          type:
          - string
          - 'null'
          format: date-time
        records:
          type: array
          description: 'With `records=true`: the values of `a` and of `b`.'
          items:
            type: object
            additionalProperties: {}
      required:
      - a
      - b
      - decided_at
      - same
      additionalProperties: true
    StoredDecisionPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/StoredDecision'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
        total:
          type: integer
          description: The number of items on all pages.
      required:
      - items
      - next
      - total
      additionalProperties: true
    FeedSettings:
      type: object
      properties:
        fields:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: 'The columns to compare, each a name or such as {"field": "amount", "as": "number"}. All
            but the id if omitted.'
        source_field:
          anyOf:
          - type: string
          - type: 'null'
          description: 'A column of sources: an entity has one record from each at most.'
        threshold:
          anyOf:
          - type: number
            minimum: 0.05
            maximum: 1
          - type: 'null'
          description: The probability that a match needs; 0.5 if omitted.
        match_on:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: Lists of columns, as in [["tax_id"], ["email", "dob"]]. Records that are equal in all of
            one list are one entity.
        must_agree:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: Columns in which the records of an entity may not differ. Blanks are allowed.
        id_field:
          anyOf:
          - type: string
          - type: 'null'
          description: The column that names a record; `id` if omitted.
        version_field:
          anyOf:
          - type: string
          - type: 'null'
          description: A column of numbers or ISO times. A write with an older version than the stored one is ignored.
        model:
          anyOf:
          - type: string
          - type: 'null'
          description: Start from this fitted `dedup` model and its records.
      additionalProperties: false
    Feed:
      type: object
      properties:
        name:
          type: string
        id_field:
          type: string
        fields:
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - object
        compared:
          type: array
          description: The fields that are compared, each with the kind that was given or inferred.
          items:
            type:
            - string
            - object
        source_field:
          type:
          - string
          - 'null'
        version_field:
          type:
          - string
          - 'null'
        model:
          type:
          - string
          - 'null'
        threshold:
          type:
          - number
          - 'null'
          description: The probability that a match needs. Null for the default.
        match_on:
          type:
          - array
          - 'null'
          items:
            type: array
            items:
              type: string
        must_agree:
          type:
          - array
          - 'null'
          items:
            type: string
        columns:
          type: array
          description: The columns of the feed's records, without the id.
          items:
            type: string
        records:
          type: integer
        entities:
          type: integer
        cursor:
          type: string
          description: Send this as the `cursor` of `changes` to get all the changes from now on.
        rebuild:
          type:
          - string
          - 'null'
          description: The id of a rebuild that is under way.
        created_at:
          type: string
          format: date-time
      required:
      - columns
      - compared
      - created_at
      - cursor
      - entities
      - fields
      - id_field
      - match_on
      - model
      - must_agree
      - name
      - rebuild
      - records
      - source_field
      - threshold
      - version_field
      additionalProperties: true
    FeedChanges:
      type: object
      properties:
        fields:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: 'The columns to compare, each a name or such as {"field": "amount", "as": "number"}. All
            but the id if omitted.'
        source_field:
          anyOf:
          - type: string
          - type: 'null'
          description: 'A column of sources: an entity has one record from each at most.'
        threshold:
          anyOf:
          - type: number
            minimum: 0.05
            maximum: 1
          - type: 'null'
          description: The probability that a match needs; 0.5 if omitted.
        match_on:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: Lists of columns, as in [["tax_id"], ["email", "dob"]]. Records that are equal in all of
            one list are one entity.
        must_agree:
          anyOf:
          - type: array
            items:
              type:
              - string
              - object
          - type: 'null'
          description: Columns in which the records of an entity may not differ. Blanks are allowed.
      additionalProperties: false
    FeedPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Feed'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    Stored:
      type: object
      properties:
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        entity:
          type:
          - integer
          - 'null'
          description: The id of the record's entity. Null if the record was ignored, because this version or a
            later one has been deleted.
        probability:
          type:
          - number
          - 'null'
          description: The probability that the record belongs in this entity or, if it is alone, in no other.
      required:
      - entity
      - id
      - probability
      additionalProperties: true
    StoredResults:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Stored'
      required:
      - results
      additionalProperties: true
    Placement:
      type: object
      properties:
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        entity:
          type: integer
          description: The id of the record's entity. New records, repeats and rebuilds do not renumber entities.
        probability:
          type: number
          description: The probability that the record belongs in this entity or, if it is alone, in no other.
      required:
      - entity
      - id
      - probability
      additionalProperties: true
    Match:
      type: object
      properties:
        entity:
          type:
          - integer
          - 'null'
          description: The entity that the record would join. Null if it would start a new one.
        probability:
          type: number
          description: The probability that the record belongs in this entity or, if it is alone, in no other.
        candidates:
          type: array
          description: The likeliest entities, each with its nearest member.
          items:
            $ref: '#/components/schemas/Placement'
      required:
      - candidates
      - entity
      - probability
      additionalProperties: true
    MatchResults:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Match'
      required:
      - results
      additionalProperties: true
    PlacementPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Placement'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    PlacedRecord:
      type: object
      properties:
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        entity:
          type: integer
          description: The id of the record's entity. New records, repeats and rebuilds do not renumber entities.
        probability:
          type: number
          description: The probability that the record belongs in this entity or, if it is alone, in no other.
        size:
          type: integer
          description: How many records its entity has.
        record:
          type: object
          additionalProperties: {}
        reason:
          description: The record's strongest match within its entity or, if it is alone, the match that it came
            closest to.
          anyOf:
          - $ref: '#/components/schemas/RuledPair'
          - type: 'null'
      required:
      - entity
      - id
      - probability
      - reason
      - record
      - size
      additionalProperties: true
    Deleted:
      type: object
      properties:
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        deleted:
          type: boolean
          description: False if there was no such record, or if the stored version is newer than the delete's.
      required:
      - deleted
      - id
      additionalProperties: true
    DeletedResults:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Deleted'
      required:
      - results
      additionalProperties: true
    Change:
      type: object
      properties:
        sequence:
          type: integer
        type:
          type: string
          enum:
          - created
          - joined
          - merged
          - split
          - updated
          - deleted
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        entity:
          type:
          - integer
          - 'null'
          description: The record's entity after the change. Null if it was deleted.
        previous:
          type:
          - integer
          - 'null'
          description: The record's entity before the change. Null if it is new.
      required:
      - entity
      - id
      - previous
      - sequence
      - type
      additionalProperties: true
    Changes:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Change'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
        cursor:
          type: string
          description: Send this as `cursor` to get later changes. Unlike `next`, it is never null.
      required:
      - cursor
      - items
      - next
      additionalProperties: true
    Error:
      type: object
      properties:
        code:
          type: string
          description: The kind of error, for programs to test. It does not change between releases.
        detail:
          type: string
          description: What went wrong and what to do about it, for people to read.
        errors:
          type: object
          description: The messages for each field of the request that is at fault.
          additionalProperties:
            type: array
            items:
              type: string
      required:
      - code
      - detail
      - errors
      additionalProperties: true
    Job:
      type: object
      properties:
        id:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: The share of the work that is done, from 0 to 1.
        error:
          anyOf:
          - $ref: '#/components/schemas/Error'
          - type: 'null'
        created_at:
          type: string
          format: date-time
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
        kind:
          type: string
      required:
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - started_at
      - status
      additionalProperties: true
    Health:
      type: object
      properties:
        status:
          type: string
      required:
      - status
      additionalProperties: true
    Fit:
      type: object
      properties:
        algorithm:
          type: string
          enum:
          - agglomerative
          - clique
          - dbscan
          - dedup
          - divisive
          - gaussian_mixture
          - hdbscan
          - kmeans
          - kmedoids
          - level_set_tree
          - mean_shift
          - outliers
          - spectral
          default: hdbscan
          description: The method, such as dbscan or kmeans.
        params:
          anyOf:
          - $ref: '#/components/schemas/AgglomerativeParams'
          - $ref: '#/components/schemas/CliqueParams'
          - $ref: '#/components/schemas/DbscanParams'
          - $ref: '#/components/schemas/DedupParams'
          - $ref: '#/components/schemas/DivisiveParams'
          - $ref: '#/components/schemas/GaussianMixtureParams'
          - $ref: '#/components/schemas/HdbscanParams'
          - $ref: '#/components/schemas/KmeansParams'
          - $ref: '#/components/schemas/KmedoidsParams'
          - $ref: '#/components/schemas/LevelSetTreeParams'
          - $ref: '#/components/schemas/MeanShiftParams'
          - $ref: '#/components/schemas/OutliersParams'
          - $ref: '#/components/schemas/SpectralParams'
          - type: 'null'
          description: The parameters of the algorithm.
        distance:
          anyOf:
          - type: array
            items:
              oneOf:
              - $ref: '#/components/schemas/AutoregressiveTerm'
              - $ref: '#/components/schemas/ChamferTerm'
              - $ref: '#/components/schemas/ChebyshevTerm'
              - $ref: '#/components/schemas/CosineTerm'
              - $ref: '#/components/schemas/CrossCorrelationTerm'
              - $ref: '#/components/schemas/CyclicTerm'
              - $ref: '#/components/schemas/DamerauTerm'
              - $ref: '#/components/schemas/DistributionTerm'
              - $ref: '#/components/schemas/DtwTerm'
              - $ref: '#/components/schemas/EuclideanTerm'
              - $ref: '#/components/schemas/ExactTerm'
              - $ref: '#/components/schemas/FeaturesTerm'
              - $ref: '#/components/schemas/GaussianKernelTerm'
              - $ref: '#/components/schemas/GowerTerm'
              - $ref: '#/components/schemas/HammingTerm'
              - $ref: '#/components/schemas/HausdorffTerm'
              - $ref: '#/components/schemas/HaversineTerm'
              - $ref: '#/components/schemas/JaccardTerm'
              - $ref: '#/components/schemas/JaroWinklerTerm'
              - $ref: '#/components/schemas/KsTerm'
              - $ref: '#/components/schemas/LevenshteinTerm'
              - $ref: '#/components/schemas/MahalanobisTerm'
              - $ref: '#/components/schemas/ManhattanTerm'
              - $ref: '#/components/schemas/MinkowskiTerm'
              - $ref: '#/components/schemas/SemanticTerm'
              - $ref: '#/components/schemas/SquaredEuclideanTerm'
              - $ref: '#/components/schemas/SummaryTerm'
              - $ref: '#/components/schemas/TemplateTerm'
              - $ref: '#/components/schemas/TfidfCosineTerm'
              - $ref: '#/components/schemas/TimeTerm'
              - $ref: '#/components/schemas/WeightedJaccardTerm'
          - type: string
            enum:
            - autoregressive
            - chamfer
            - chebyshev
            - cosine
            - cross_correlation
            - cyclic
            - damerau
            - distribution
            - dtw
            - euclidean
            - exact
            - features
            - gaussian_kernel
            - gower
            - hamming
            - hausdorff
            - haversine
            - jaccard
            - jaro_winkler
            - ks
            - levenshtein
            - mahalanobis
            - manhattan
            - minkowski
            - semantic
            - squared_euclidean
            - summary
            - template
            - tfidf_cosine
            - time
            - weighted_jaccard
          - type: 'null'
          description: Terms to add up, or one metric over all numeric fields. Automatic if left out.
        ignore:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: Fields that the automatic distance leaves out.
        weight_field:
          anyOf:
          - type: string
          - type: 'null'
          description: 'A field of numbers: each record counts as that many copies.'
        group_by:
          anyOf:
          - type: string
          - type: 'null'
          description: Rows with the same value in this column form one record.
        order_by:
          anyOf:
          - type: string
          - type: 'null'
          description: Orders the rows within a group.
        neighbors:
          type: string
          enum:
          - exact
          - approximate
          default: exact
          description: 'The search for neighbours: exact, or approximate for large, wide data.'
        reduce:
          anyOf:
          - type: object
            properties:
              method:
                type: string
                enum:
                - pca
                - umap
                default: pca
                description: umap needs the extra of that name.
              dimensions:
                type: integer
                minimum: 1
                maximum: 256
                default: 10
                description: How many dimensions to keep, at most.
              n_neighbors:
                type: integer
                minimum: 2
                maximum: 200
                default: 15
                description: 'umap: the neighbours of a record, itself included.'
              seed:
                type: integer
                minimum: 0
                maximum: 4294967295
                default: 0
                description: 'umap: seeds the layout.'
            additionalProperties: false
          - type: 'null'
          description: 'Fewer dimensions first, as in {"method": "pca", "dimensions": 10}.'
        name:
          anyOf:
          - type: string
          - type: 'null'
          description: A name, for people to read.
        id_field:
          anyOf:
          - type: string
          - type: 'null'
          description: The column that holds the records' ids. If omitted, a column called `id` whose values are
            unique, or else the row numbers.
        expire_after:
          anyOf:
          - type: number
            exclusiveMinimum: 0
            maximum: 10000000000.0
          - type: 'null'
          description: Seconds after which it is deleted.
        dataset:
          type: string
          pattern: ^[^\x00]*$
          description: The id of a dataset. Give this or `records`.
        records:
          type: array
          items:
            anyOf:
            - type: object
            - type: array
              items:
                type:
                - number
                - 'null'
          description: Each record is an object or an array of numbers.
        types:
          anyOf:
          - type: string
          - type: 'null'
          description: Column types that replace the guessed ones, as `zip:text,seen:time`.
        align_with:
          type:
          - string
          - 'null'
          pattern: ^[^\x00]*$
          description: An earlier model's id or `@name`. Clusters that continue that model's keep their labels and
            names.
      additionalProperties: false
    NamedCluster:
      type: object
      properties:
        label:
          type: integer
        name:
          type:
          - string
          - 'null'
      required:
      - label
      - name
      additionalProperties: true
    Split:
      type: object
      properties:
        from:
          $ref: '#/components/schemas/NamedCluster'
        into:
          type: array
          items:
            $ref: '#/components/schemas/NamedCluster'
      required:
      - from
      - into
      additionalProperties: true
    Merger:
      type: object
      properties:
        from:
          type: array
          items:
            $ref: '#/components/schemas/NamedCluster'
        into:
          $ref: '#/components/schemas/NamedCluster'
      required:
      - from
      - into
      additionalProperties: true
    Alignment:
      type: object
      properties:
        first_new_label:
          type: integer
          description: New clusters are numbered from this label on. No earlier model in the chain of `align_with`
            has used it or a higher one.
        cut:
          type: object
          description: The earlier alias's cut, if this model offers it. The names and changes here are those under
            this cut.
          additionalProperties: {}
        resolved_cut:
          type: object
          description: '`cut`, with every default filled in.'
          additionalProperties: {}
        cluster_names:
          type: object
          description: The names that were carried over.
          additionalProperties:
            type: string
        counts:
          type: object
          description: How many clusters are new, gone, split and merged. Each list below holds at most 1,000.
          additionalProperties:
            type: integer
        new:
          type: array
          items:
            $ref: '#/components/schemas/NamedCluster'
        gone:
          type: array
          items:
            $ref: '#/components/schemas/NamedCluster'
        split:
          type: array
          items:
            $ref: '#/components/schemas/Split'
        merged:
          type: array
          items:
            $ref: '#/components/schemas/Merger'
      required:
      - first_new_label
      additionalProperties: true
    Summary:
      type: object
      properties:
        rows:
          type: integer
        clusters:
          type:
          - integer
          - 'null'
        noise:
          type:
          - number
          - 'null'
      additionalProperties: true
    Model:
      type: object
      properties:
        id:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: The share of the work that is done, from 0 to 1.
        error:
          anyOf:
          - $ref: '#/components/schemas/Error'
          - type: 'null'
        created_at:
          type: string
          format: date-time
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
        aliases:
          type: array
          description: The aliases that stand for this model. While it has one, it cannot expire or be deleted.
          items:
            type: string
        alignment:
          description: 'With `align_with`: what has changed since that model.'
          $ref: '#/components/schemas/Alignment'
        name:
          type:
          - string
          - 'null'
        dataset:
          type: string
        algorithm:
          type: string
        params:
          type: object
          description: The algorithm's parameters, with every default filled in.
          additionalProperties: {}
        distance:
          type:
          - array
          - string
          - 'null'
          items:
            type: object
        ignore:
          type:
          - array
          - 'null'
          items:
            type: string
        weight_field:
          type:
          - string
          - 'null'
        ignored_fields:
          type: array
          description: The columns that the automatic distance left out.
          items: {}
        plan:
          type:
          - object
          - 'null'
          description: How the neighbours were searched for, and why.
          additionalProperties: {}
        cut:
          type:
          - object
          - 'null'
          description: The cut that applies when none is given.
          additionalProperties: {}
        summary:
          anyOf:
          - $ref: '#/components/schemas/Summary'
          - type: 'null'
        timings:
          type:
          - object
          - 'null'
          description: The seconds that each step of the fit took.
          additionalProperties: {}
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - algorithm
      - aliases
      - created_at
      - cut
      - dataset
      - distance
      - error
      - expires_at
      - finished_at
      - id
      - name
      - params
      - plan
      - progress
      - started_at
      - status
      - summary
      - timings
      additionalProperties: true
    FitSettings:
      type: object
      properties:
        algorithm:
          type: string
          enum:
          - agglomerative
          - clique
          - dbscan
          - dedup
          - divisive
          - gaussian_mixture
          - hdbscan
          - kmeans
          - kmedoids
          - level_set_tree
          - mean_shift
          - outliers
          - spectral
          default: hdbscan
          description: The method, such as dbscan or kmeans.
        params:
          anyOf:
          - $ref: '#/components/schemas/AgglomerativeParams'
          - $ref: '#/components/schemas/CliqueParams'
          - $ref: '#/components/schemas/DbscanParams'
          - $ref: '#/components/schemas/DedupParams'
          - $ref: '#/components/schemas/DivisiveParams'
          - $ref: '#/components/schemas/GaussianMixtureParams'
          - $ref: '#/components/schemas/HdbscanParams'
          - $ref: '#/components/schemas/KmeansParams'
          - $ref: '#/components/schemas/KmedoidsParams'
          - $ref: '#/components/schemas/LevelSetTreeParams'
          - $ref: '#/components/schemas/MeanShiftParams'
          - $ref: '#/components/schemas/OutliersParams'
          - $ref: '#/components/schemas/SpectralParams'
          - type: 'null'
          description: The parameters of the algorithm.
        distance:
          anyOf:
          - type: array
            items:
              oneOf:
              - $ref: '#/components/schemas/AutoregressiveTerm'
              - $ref: '#/components/schemas/ChamferTerm'
              - $ref: '#/components/schemas/ChebyshevTerm'
              - $ref: '#/components/schemas/CosineTerm'
              - $ref: '#/components/schemas/CrossCorrelationTerm'
              - $ref: '#/components/schemas/CyclicTerm'
              - $ref: '#/components/schemas/DamerauTerm'
              - $ref: '#/components/schemas/DistributionTerm'
              - $ref: '#/components/schemas/DtwTerm'
              - $ref: '#/components/schemas/EuclideanTerm'
              - $ref: '#/components/schemas/ExactTerm'
              - $ref: '#/components/schemas/FeaturesTerm'
              - $ref: '#/components/schemas/GaussianKernelTerm'
              - $ref: '#/components/schemas/GowerTerm'
              - $ref: '#/components/schemas/HammingTerm'
              - $ref: '#/components/schemas/HausdorffTerm'
              - $ref: '#/components/schemas/HaversineTerm'
              - $ref: '#/components/schemas/JaccardTerm'
              - $ref: '#/components/schemas/JaroWinklerTerm'
              - $ref: '#/components/schemas/KsTerm'
              - $ref: '#/components/schemas/LevenshteinTerm'
              - $ref: '#/components/schemas/MahalanobisTerm'
              - $ref: '#/components/schemas/ManhattanTerm'
              - $ref: '#/components/schemas/MinkowskiTerm'
              - $ref: '#/components/schemas/SemanticTerm'
              - $ref: '#/components/schemas/SquaredEuclideanTerm'
              - $ref: '#/components/schemas/SummaryTerm'
              - $ref: '#/components/schemas/TemplateTerm'
              - $ref: '#/components/schemas/TfidfCosineTerm'
              - $ref: '#/components/schemas/TimeTerm'
              - $ref: '#/components/schemas/WeightedJaccardTerm'
          - type: string
            enum:
            - autoregressive
            - chamfer
            - chebyshev
            - cosine
            - cross_correlation
            - cyclic
            - damerau
            - distribution
            - dtw
            - euclidean
            - exact
            - features
            - gaussian_kernel
            - gower
            - hamming
            - hausdorff
            - haversine
            - jaccard
            - jaro_winkler
            - ks
            - levenshtein
            - mahalanobis
            - manhattan
            - minkowski
            - semantic
            - squared_euclidean
            - summary
            - template
            - tfidf_cosine
            - time
            - weighted_jaccard
          - type: 'null'
          description: Terms to add up, or one metric over all numeric fields. Automatic if left out.
        ignore:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: Fields that the automatic distance leaves out.
        weight_field:
          anyOf:
          - type: string
          - type: 'null'
          description: 'A field of numbers: each record counts as that many copies.'
        group_by:
          anyOf:
          - type: string
          - type: 'null'
          description: Rows with the same value in this column form one record.
        order_by:
          anyOf:
          - type: string
          - type: 'null'
          description: Orders the rows within a group.
        neighbors:
          type: string
          enum:
          - exact
          - approximate
          default: exact
          description: 'The search for neighbours: exact, or approximate for large, wide data.'
        reduce:
          anyOf:
          - type: object
            properties:
              method:
                type: string
                enum:
                - pca
                - umap
                default: pca
                description: umap needs the extra of that name.
              dimensions:
                type: integer
                minimum: 1
                maximum: 256
                default: 10
                description: How many dimensions to keep, at most.
              n_neighbors:
                type: integer
                minimum: 2
                maximum: 200
                default: 15
                description: 'umap: the neighbours of a record, itself included.'
              seed:
                type: integer
                minimum: 0
                maximum: 4294967295
                default: 0
                description: 'umap: seeds the layout.'
            additionalProperties: false
          - type: 'null'
          description: 'Fewer dimensions first, as in {"method": "pca", "dimensions": 10}.'
      additionalProperties: false
    CheckedFit:
      type: object
      properties:
        params:
          type: object
          description: The parameters, with those defaults filled in that are known before the fit.
          additionalProperties: {}
        distance:
          type:
          - array
          - 'null'
          description: The terms of the distance. Null for `dedup`, which has none.
          items:
            type: object
            additionalProperties: {}
        ignored_fields:
          type: array
          items:
            type: string
        plan:
          type: object
          description: 'For a large dataset: how the neighbours would be searched for, judged from a sample.'
          additionalProperties: {}
      required:
      - distance
      - ignored_fields
      - params
      additionalProperties: true
    ModelPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Model'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    Catalog:
      type: object
      properties:
        algorithms:
          type: array
          description: The algorithms. Each has a JSON Schema for each of its `params`.
          items:
            type: object
            additionalProperties: {}
        metrics:
          type: array
          description: The metrics. Each has a JSON Schema for each of its `options`.
          items:
            type: object
            additionalProperties: {}
        cuts:
          type: array
          items:
            type: object
            additionalProperties: {}
        reduce:
          type: object
          description: A JSON Schema for each option of a fit's `reduce`.
          additionalProperties: {}
      required:
      - algorithms
      - cuts
      - metrics
      - reduce
      additionalProperties: true
    MonitorSettings:
      type: object
      properties:
        fields:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: The number fields to watch. Without this or `distance`, all those in the first records.
        text_fields:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: 'The text fields to watch for values never seen before. If omitted: the text fields of the
            `distance` or, if there are neither `fields` nor a `distance`, those in the first records.'
        counters:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: The fields that are running totals, watched by their rate. If omitted, those named `*_total`.
        time_field:
          anyOf:
          - type: string
          - type: 'null'
          description: The field that says when a record was measured. If omitted, it is found in the first records.
        key_fields:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: Fields, such as host, that tell series apart. Each combination of their values is a key,
            with a history of its own.
        time_zone:
          anyOf:
          - type: string
          - type: 'null'
          description: The time zone that daily and weekly patterns follow, such as `Europe/Berlin`. Without one,
            the monitor notices by itself when a pattern shifts by an hour.
        window:
          anyOf:
          - type: integer
            minimum: 20
            maximum: 50000
          - type: string
          - type: 'null'
          description: 'How long a key''s records are kept, and its past outliers remembered: a number of records,
            or a duration such as `35d`. If omitted, 35 days and at least 4,096 records.'
        false_alarm_rate:
          anyOf:
          - type: number
            exclusiveMinimum: 0
            maximum: 0.5
          - type: 'null'
          description: The chance that a healthy record is called an outlier. If omitted, the rate that gives each
            key one false alarm in ten weeks.
        direction:
          type: string
          enum:
          - both
          - up
          - down
          default: both
          description: 'Which deviations count: those above what is expected, those below, or both.'
        min_duration:
          type: number
          minimum: 0
          default: 0.0
          description: An episode alerts once it has lasted this many seconds.
        min_deviation:
          type: number
          minimum: 0
          default: 0.0
          description: A value is an outlier only if it is at least this far from what is expected, in its own units.
        no_data_after:
          anyOf:
          - type: number
            exclusiveMinimum: 0
          - type: 'null'
          description: Seconds of silence after which a key's status is `no_data`. If omitted, ten times the usual
            gap between its records, and at least an hour (five minutes for a `query`).
        query:
          anyOf:
          - type: string
          - type: 'null'
          description: PromQL, which the service runs each `step`. Each series is a key.
        step:
          anyOf:
          - type: number
            minimum: 0.1
            maximum: 86400
          - type: 'null'
          description: 'For a `query`: the seconds between its samples; 60 if omitted.'
        backfill:
          anyOf:
          - type: string
          - type: 'null'
          description: 'For a `query`: how much of the past to learn from first, such as `14d`. Outliers in that
            past raise no alert in `/metrics`.'
        against:
          type: string
          enum:
          - history
          - peers
          default: history
          description: 'For a `query`: whether each series is compared with its own past, or with the other series.'
        delay:
          anyOf:
          - type: number
            minimum: 0
            maximum: 86400
          - type: 'null'
          description: 'For a `query`: the seconds to wait for late samples before a step is judged. If omitted,
            one step, and at most 30.'
        group_by:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: 'Against `peers`: labels, such as role. Only series with the same values of these are peers.'
        sensitivity:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
          description: 'Against `peers`: from 0 to 1, and 0.5 if omitted. Higher narrows the band.'
        distance:
          anyOf:
          - type: array
            items:
              oneOf:
              - $ref: '#/components/schemas/AutoregressiveTerm'
              - $ref: '#/components/schemas/ChamferTerm'
              - $ref: '#/components/schemas/ChebyshevTerm'
              - $ref: '#/components/schemas/CosineTerm'
              - $ref: '#/components/schemas/CrossCorrelationTerm'
              - $ref: '#/components/schemas/CyclicTerm'
              - $ref: '#/components/schemas/DamerauTerm'
              - $ref: '#/components/schemas/DistributionTerm'
              - $ref: '#/components/schemas/DtwTerm'
              - $ref: '#/components/schemas/EuclideanTerm'
              - $ref: '#/components/schemas/ExactTerm'
              - $ref: '#/components/schemas/FeaturesTerm'
              - $ref: '#/components/schemas/GaussianKernelTerm'
              - $ref: '#/components/schemas/GowerTerm'
              - $ref: '#/components/schemas/HammingTerm'
              - $ref: '#/components/schemas/HausdorffTerm'
              - $ref: '#/components/schemas/HaversineTerm'
              - $ref: '#/components/schemas/JaccardTerm'
              - $ref: '#/components/schemas/JaroWinklerTerm'
              - $ref: '#/components/schemas/KsTerm'
              - $ref: '#/components/schemas/LevenshteinTerm'
              - $ref: '#/components/schemas/MahalanobisTerm'
              - $ref: '#/components/schemas/ManhattanTerm'
              - $ref: '#/components/schemas/MinkowskiTerm'
              - $ref: '#/components/schemas/SemanticTerm'
              - $ref: '#/components/schemas/SquaredEuclideanTerm'
              - $ref: '#/components/schemas/SummaryTerm'
              - $ref: '#/components/schemas/TemplateTerm'
              - $ref: '#/components/schemas/TfidfCosineTerm'
              - $ref: '#/components/schemas/TimeTerm'
              - $ref: '#/components/schemas/WeightedJaccardTerm'
          - type: string
            enum:
            - autoregressive
            - chamfer
            - chebyshev
            - cosine
            - cross_correlation
            - cyclic
            - damerau
            - distribution
            - dtw
            - euclidean
            - exact
            - features
            - gaussian_kernel
            - gower
            - hamming
            - hausdorff
            - haversine
            - jaccard
            - jaro_winkler
            - ks
            - levenshtein
            - mahalanobis
            - manhattan
            - minkowski
            - semantic
            - squared_euclidean
            - summary
            - template
            - tfidf_cosine
            - time
            - weighted_jaccard
          - type: 'null'
      additionalProperties: false
    Polling:
      type: object
      properties:
        status:
          type: string
          enum:
          - backfilling
          - live
          - failing
        judged_until:
          type: string
          format: date-time
        series:
          type: integer
          description: How many series were in Prometheus's last reply.
        error:
          type:
          - object
          - 'null'
          description: The `code` and `detail` of why the query last failed.
        warnings:
          type: array
          description: The warnings in Prometheus's last reply.
          items:
            type: string
        skipped_steps:
          type: integer
          description: How many steps were skipped because the query kept failing on their data.
      required:
      - error
      - judged_until
      - series
      - skipped_steps
      - status
      - warnings
      additionalProperties: true
    Monitor:
      type: object
      properties:
        fields:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: The number fields to watch. Without this or `distance`, all those in the first records.
        text_fields:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: 'The text fields to watch for values never seen before. If omitted: the text fields of the
            `distance` or, if there are neither `fields` nor a `distance`, those in the first records.'
        counters:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: The fields that are running totals, watched by their rate. If omitted, those named `*_total`.
        time_field:
          anyOf:
          - type: string
          - type: 'null'
          description: The field that says when a record was measured. If omitted, it is found in the first records.
        key_fields:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: Fields, such as host, that tell series apart. Each combination of their values is a key,
            with a history of its own.
        time_zone:
          anyOf:
          - type: string
          - type: 'null'
          description: The time zone that daily and weekly patterns follow, such as `Europe/Berlin`. Without one,
            the monitor notices by itself when a pattern shifts by an hour.
        window:
          anyOf:
          - type: integer
            minimum: 20
            maximum: 50000
          - type: string
          - type: 'null'
          description: 'How long a key''s records are kept, and its past outliers remembered: a number of records,
            or a duration such as `35d`. If omitted, 35 days and at least 4,096 records.'
        false_alarm_rate:
          anyOf:
          - type: number
            exclusiveMinimum: 0
            maximum: 0.5
          - type: 'null'
          description: The chance that a healthy record is called an outlier. If omitted, the rate that gives each
            key one false alarm in ten weeks.
        direction:
          type: string
          enum:
          - both
          - up
          - down
          default: both
          description: 'Which deviations count: those above what is expected, those below, or both.'
        min_duration:
          type: number
          minimum: 0
          default: 0.0
          description: An episode alerts once it has lasted this many seconds.
        min_deviation:
          type: number
          minimum: 0
          default: 0.0
          description: A value is an outlier only if it is at least this far from what is expected, in its own units.
        no_data_after:
          anyOf:
          - type: number
            exclusiveMinimum: 0
          - type: 'null'
          description: Seconds of silence after which a key's status is `no_data`. If omitted, ten times the usual
            gap between its records, and at least an hour (five minutes for a `query`).
        query:
          anyOf:
          - type: string
          - type: 'null'
          description: PromQL, which the service runs each `step`. Each series is a key.
        step:
          anyOf:
          - type: number
            minimum: 0.1
            maximum: 86400
          - type: 'null'
          description: 'For a `query`: the seconds between its samples; 60 if omitted.'
        backfill:
          anyOf:
          - type: string
          - type: 'null'
          description: 'For a `query`: how much of the past to learn from first, such as `14d`. Outliers in that
            past raise no alert in `/metrics`.'
        against:
          type: string
          enum:
          - history
          - peers
          default: history
          description: 'For a `query`: whether each series is compared with its own past, or with the other series.'
        delay:
          anyOf:
          - type: number
            minimum: 0
            maximum: 86400
          - type: 'null'
          description: 'For a `query`: the seconds to wait for late samples before a step is judged. If omitted,
            one step, and at most 30.'
        group_by:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: 'Against `peers`: labels, such as role. Only series with the same values of these are peers.'
        sensitivity:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
          description: 'Against `peers`: from 0 to 1, and 0.5 if omitted. Higher narrows the band.'
        name:
          type: string
        distance:
          type:
          - array
          - string
          - 'null'
          items:
            type: object
        records:
          type: integer
          description: How many records it has learned from.
        keys:
          type: integer
        alerting:
          type: integer
          description: How many keys are alerting now. An episode in backfilled records does not count.
        no_data:
          type: integer
          description: How many keys have stopped reporting.
        polling:
          description: The state of its `query`. Null if it has none.
          anyOf:
          - $ref: '#/components/schemas/Polling'
          - type: 'null'
        created_at:
          type: string
          format: date-time
      required:
      - alerting
      - created_at
      - distance
      - keys
      - name
      - no_data
      - polling
      - records
      additionalProperties: true
    MonitorPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Monitor'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    MonitorReason:
      type: object
      properties:
        field:
          type: string
        kind:
          type: string
          enum:
          - value
          - level
          - season
          - rhythm
          - combination
          - distance
          - spread
          - stuck
          - together
          - peers
          - new_value
        value: {}
        expected: {}
        message:
          type: string
          description: The reason as a sentence, for people to read.
      required:
      - expected
      - field
      - kind
      - message
      - value
      additionalProperties: true
    Verdict:
      type: object
      properties:
        key:
          type:
          - string
          - 'null'
          description: 'Which history this is: the values of the key fields joined by slashes, or a Prometheus series
            written as a selector. Null if the monitor has no keys.'
        time:
          type:
          - string
          - 'null'
          format: date-time
        status:
          type: string
          enum:
          - normal
          - outlier
          - insufficient_data
          - unscored
        alert:
          type: boolean
          description: 'True for one record of each episode: the first outlier once the episode has lasted `min_duration`.'
        episode:
          type:
          - integer
          - 'null'
          description: The episode's number, on its outliers and on the records between them that still show the
            fault; else null. An episode is a run of outliers, and each key numbers its own from 1.
        ended:
          type:
          - string
          - 'null'
          enum:
          - null
          - recovered
          - new_normal
          description: How an episode ended, if it did with this record.
        score:
          type:
          - number
          - 'null'
          description: How unusual the record is, as -log10 of its p-value. Against peers, a score above 1 lies
            outside the band.
        p_value:
          type:
          - number
          - 'null'
        expected:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - number
            - 'null'
          description: The forecast, for each number field.
        lower:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - number
            - 'null'
          description: The lower edge of the band, for each number field.
        upper:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - number
            - 'null'
          description: The upper edge of the band, for each number field.
        reasons:
          type: array
          items:
            $ref: '#/components/schemas/MonitorReason'
      required:
      - alert
      - ended
      - episode
      - expected
      - key
      - lower
      - p_value
      - reasons
      - score
      - status
      - time
      - upper
      additionalProperties: true
    VerdictResults:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Verdict'
      required:
      - results
      additionalProperties: true
    BacktestRequest:
      type: object
      properties:
        fields:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: The number fields to watch. Without this or `distance`, all those in the first records.
        text_fields:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: 'The text fields to watch for values never seen before. If omitted: the text fields of the
            `distance` or, if there are neither `fields` nor a `distance`, those in the first records.'
        counters:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: The fields that are running totals, watched by their rate. If omitted, those named `*_total`.
        time_field:
          anyOf:
          - type: string
          - type: 'null'
          description: The field that says when a record was measured. If omitted, it is found in the first records.
        key_fields:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: Fields, such as host, that tell series apart. Each combination of their values is a key,
            with a history of its own.
        time_zone:
          anyOf:
          - type: string
          - type: 'null'
          description: The time zone that daily and weekly patterns follow, such as `Europe/Berlin`. Without one,
            the monitor notices by itself when a pattern shifts by an hour.
        window:
          anyOf:
          - type: integer
            minimum: 20
            maximum: 50000
          - type: string
          - type: 'null'
          description: 'How long a key''s records are kept, and its past outliers remembered: a number of records,
            or a duration such as `35d`. If omitted, 35 days and at least 4,096 records.'
        false_alarm_rate:
          anyOf:
          - type: number
            exclusiveMinimum: 0
            maximum: 0.5
          - type: 'null'
          description: The chance that a healthy record is called an outlier. If omitted, the rate that gives each
            key one false alarm in ten weeks.
        direction:
          type: string
          enum:
          - both
          - up
          - down
          default: both
          description: 'Which deviations count: those above what is expected, those below, or both.'
        min_duration:
          type: number
          minimum: 0
          default: 0.0
          description: An episode alerts once it has lasted this many seconds.
        min_deviation:
          type: number
          minimum: 0
          default: 0.0
          description: A value is an outlier only if it is at least this far from what is expected, in its own units.
        no_data_after:
          anyOf:
          - type: number
            exclusiveMinimum: 0
          - type: 'null'
          description: Seconds of silence after which a key's status is `no_data`. If omitted, ten times the usual
            gap between its records, and at least an hour (five minutes for a `query`).
        query:
          anyOf:
          - type: string
          - type: 'null'
          description: PromQL, which the service runs each `step`. Each series is a key.
        step:
          anyOf:
          - type: number
            minimum: 0.1
            maximum: 86400
          - type: 'null'
          description: 'For a `query`: the seconds between its samples; 60 if omitted.'
        backfill:
          anyOf:
          - type: string
          - type: 'null'
          description: 'For a `query`: how much of the past to learn from first, such as `14d`. Outliers in that
            past raise no alert in `/metrics`.'
        against:
          type: string
          enum:
          - history
          - peers
          default: history
          description: 'For a `query`: whether each series is compared with its own past, or with the other series.'
        delay:
          anyOf:
          - type: number
            minimum: 0
            maximum: 86400
          - type: 'null'
          description: 'For a `query`: the seconds to wait for late samples before a step is judged. If omitted,
            one step, and at most 30.'
        group_by:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          description: 'Against `peers`: labels, such as role. Only series with the same values of these are peers.'
        sensitivity:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
          description: 'Against `peers`: from 0 to 1, and 0.5 if omitted. Higher narrows the band.'
        distance:
          anyOf:
          - type: array
            items:
              oneOf:
              - $ref: '#/components/schemas/AutoregressiveTerm'
              - $ref: '#/components/schemas/ChamferTerm'
              - $ref: '#/components/schemas/ChebyshevTerm'
              - $ref: '#/components/schemas/CosineTerm'
              - $ref: '#/components/schemas/CrossCorrelationTerm'
              - $ref: '#/components/schemas/CyclicTerm'
              - $ref: '#/components/schemas/DamerauTerm'
              - $ref: '#/components/schemas/DistributionTerm'
              - $ref: '#/components/schemas/DtwTerm'
              - $ref: '#/components/schemas/EuclideanTerm'
              - $ref: '#/components/schemas/ExactTerm'
              - $ref: '#/components/schemas/FeaturesTerm'
              - $ref: '#/components/schemas/GaussianKernelTerm'
              - $ref: '#/components/schemas/GowerTerm'
              - $ref: '#/components/schemas/HammingTerm'
              - $ref: '#/components/schemas/HausdorffTerm'
              - $ref: '#/components/schemas/HaversineTerm'
              - $ref: '#/components/schemas/JaccardTerm'
              - $ref: '#/components/schemas/JaroWinklerTerm'
              - $ref: '#/components/schemas/KsTerm'
              - $ref: '#/components/schemas/LevenshteinTerm'
              - $ref: '#/components/schemas/MahalanobisTerm'
              - $ref: '#/components/schemas/ManhattanTerm'
              - $ref: '#/components/schemas/MinkowskiTerm'
              - $ref: '#/components/schemas/SemanticTerm'
              - $ref: '#/components/schemas/SquaredEuclideanTerm'
              - $ref: '#/components/schemas/SummaryTerm'
              - $ref: '#/components/schemas/TemplateTerm'
              - $ref: '#/components/schemas/TfidfCosineTerm'
              - $ref: '#/components/schemas/TimeTerm'
              - $ref: '#/components/schemas/WeightedJaccardTerm'
          - type: string
            enum:
            - autoregressive
            - chamfer
            - chebyshev
            - cosine
            - cross_correlation
            - cyclic
            - damerau
            - distribution
            - dtw
            - euclidean
            - exact
            - features
            - gaussian_kernel
            - gower
            - hamming
            - hausdorff
            - haversine
            - jaccard
            - jaro_winkler
            - ks
            - levenshtein
            - mahalanobis
            - manhattan
            - minkowski
            - semantic
            - squared_euclidean
            - summary
            - template
            - tfidf_cosine
            - time
            - weighted_jaccard
          - type: 'null'
        records:
          type:
          - array
          - object
          items:
            type: object
          description: 'In place of a `query`: past records, or the reply of a range query.'
      additionalProperties: false
    PastAlert:
      type: object
      properties:
        key:
          type:
          - string
          - 'null'
          description: 'Which history this is: the values of the key fields joined by slashes, or a Prometheus series
            written as a selector. Null if the monitor has no keys.'
        labels:
          type: object
          description: The labels of the key's Prometheus series, or the values of its key fields.
          additionalProperties: {}
        time:
          type:
          - string
          - 'null'
          format: date-time
        end:
          type:
          - string
          - 'null'
          format: date-time
        ended:
          type:
          - string
          - 'null'
          enum:
          - null
          - recovered
          - new_normal
          description: How its episode ended, or null if it was still open.
        score:
          type:
          - number
          - 'null'
        reasons:
          type: array
          items:
            $ref: '#/components/schemas/MonitorReason'
      required:
      - end
      - ended
      - key
      - labels
      - reasons
      - score
      - time
      additionalProperties: true
    Backtest:
      type: object
      properties:
        results:
          type: array
          description: The alerts, oldest first. Only the newest 10,000 are listed.
          items:
            $ref: '#/components/schemas/PastAlert'
        alerts:
          type: integer
          description: How many alerts there were in all.
        keys:
          type: integer
        records:
          type: integer
        warnings:
          type: array
          description: Prometheus's warnings, such as that the result is partial.
          items:
            type: string
      required:
      - alerts
      - keys
      - records
      - results
      - warnings
      additionalProperties: true
    MonitorKey:
      type: object
      properties:
        key:
          type:
          - string
          - 'null'
          description: 'Which history this is: the values of the key fields joined by slashes, or a Prometheus series
            written as a selector. Null if the monitor has no keys.'
        labels:
          type: object
          description: The labels of the key's Prometheus series, or the values of its key fields.
          additionalProperties: {}
        records:
          type: integer
        status:
          type: string
          enum:
          - normal
          - outlier
          - insufficient_data
          - unscored
          - no_data
        episode:
          type:
          - integer
          - 'null'
          description: The number of its open episode, or null if it has none.
        alerting:
          type: boolean
          description: Whether it is alerting now. An episode in backfilled records does not count.
        time:
          type:
          - string
          - 'null'
          format: date-time
          description: The time of its newest record.
        checked_at:
          type: string
          format: date-time
      required:
      - alerting
      - checked_at
      - episode
      - key
      - labels
      - records
      - status
      - time
      additionalProperties: true
    MonitorKeyPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/MonitorKey'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    DeletedKeys:
      type: object
      properties:
        deleted:
          type: integer
      required:
      - deleted
      additionalProperties: true
    PastVerdict:
      type: object
      properties:
        key:
          type:
          - string
          - 'null'
          description: 'Which history this is: the values of the key fields joined by slashes, or a Prometheus series
            written as a selector. Null if the monitor has no keys.'
        time:
          type:
          - string
          - 'null'
          format: date-time
        status:
          type: string
          enum:
          - normal
          - outlier
          - insufficient_data
          - unscored
        alert:
          type: boolean
          description: 'True for one record of each episode: the first outlier once the episode has lasted `min_duration`.'
        episode:
          type:
          - integer
          - 'null'
          description: The episode's number, on its outliers and on the records between them that still show the
            fault; else null. An episode is a run of outliers, and each key numbers its own from 1.
        ended:
          type:
          - string
          - 'null'
          enum:
          - null
          - recovered
          - new_normal
          description: How an episode ended, if it did with this record.
        score:
          type:
          - number
          - 'null'
          description: How unusual the record is, as -log10 of its p-value. Against peers, a score above 1 lies
            outside the band.
        p_value:
          type:
          - number
          - 'null'
        expected:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - number
            - 'null'
          description: The forecast, for each number field.
        lower:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - number
            - 'null'
          description: The lower edge of the band, for each number field.
        upper:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - number
            - 'null'
          description: The upper edge of the band, for each number field.
        reasons:
          type: array
          items:
            $ref: '#/components/schemas/MonitorReason'
        values:
          type: object
          description: The record's watched fields.
          additionalProperties: {}
        episode_start:
          type:
          - string
          - 'null'
          format: date-time
        episode_end:
          type:
          - string
          - 'null'
          format: date-time
        episode_ending:
          type:
          - string
          - 'null'
          enum:
          - null
          - recovered
          - new_normal
          description: How this record's episode ended.
      required:
      - alert
      - ended
      - episode
      - episode_end
      - episode_ending
      - episode_start
      - expected
      - key
      - lower
      - p_value
      - reasons
      - score
      - status
      - time
      - upper
      - values
      additionalProperties: true
    PastVerdictPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/PastVerdict'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    Episode:
      type: object
      properties:
        episode:
          type: integer
        alerted:
          type: boolean
          description: False if it has not lasted `min_duration`.
        start:
          type: string
          format: date-time
        end:
          type:
          - string
          - 'null'
          format: date-time
        ending:
          type:
          - string
          - 'null'
          enum:
          - null
          - recovered
          - new_normal
          description: How it ended, or null while it is open.
        time:
          type: string
          format: date-time
          description: The time of the outlier that raised the alert or, if none did, of the first. The fields that
            follow are that record's verdict.
        score:
          type:
          - number
          - 'null'
        p_value:
          type:
          - number
          - 'null'
        expected:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - number
            - 'null'
          description: The forecast, for each number field.
        lower:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - number
            - 'null'
          description: The lower edge of the band, for each number field.
        upper:
          type:
          - object
          - 'null'
          additionalProperties:
            type:
            - number
            - 'null'
          description: The upper edge of the band, for each number field.
        reasons:
          type: array
          items:
            $ref: '#/components/schemas/MonitorReason'
      required:
      - alerted
      - end
      - ending
      - episode
      - expected
      - lower
      - p_value
      - reasons
      - score
      - start
      - time
      - upper
      additionalProperties: true
    EpisodePage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Episode'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    FieldChart:
      type: object
      properties:
        field:
          type: string
        is_rate:
          type: boolean
          description: True for a counter, whose rate is given.
        time:
          type: array
          items:
            type: number
          description: The time of each point in milliseconds since 1970, in order.
        value:
          type: array
          items:
            type: number
          description: The value of each point. Records without a value are left out.
        expected:
          type: array
          items:
            type:
            - number
            - 'null'
          description: The forecast.
        lower:
          type: array
          items:
            type:
            - number
            - 'null'
          description: An edge of the band.
        upper:
          type: array
          items:
            type:
            - number
            - 'null'
          description: An edge of the band.
        outliers:
          type: array
          items:
            type: integer
          description: The indices of the points that are outliers.
        gaps:
          type: array
          items:
            type: integer
          description: The indices of the points that follow a gap in the records.
      required:
      - expected
      - field
      - gaps
      - is_rate
      - lower
      - outliers
      - time
      - upper
      - value
      additionalProperties: true
    MonitorCharts:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/FieldChart'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
        start:
          type: number
          description: In milliseconds since the epoch.
        end:
          type: number
          description: In milliseconds since the epoch.
        records:
          type: integer
          description: How many records the period has.
        episodes:
          type: array
          items:
            type: array
            items:
              type: number
            description: An episode's start and end.
      required:
      - end
      - episodes
      - items
      - next
      - records
      - start
      additionalProperties: true
    PeerInterval:
      type: object
      properties:
        start:
          type: number
          description: In epoch seconds, as in Prometheus.
        end:
          type: number
        direction:
          type: string
          enum:
          - up
          - down
      required:
      - direction
      - end
      - start
      additionalProperties: true
    PeerVerdict:
      type: object
      properties:
        metric:
          type: object
          additionalProperties: {}
        status:
          type: string
          enum:
          - normal
          - outlier
          - insufficient_data
          - unscored
        score:
          type:
          - number
          - 'null'
          description: How far the series is from its peers. A score above 1 lies outside the band.
        pack:
          type:
          - integer
          - 'null'
          description: The index in `band.packs` of the group of peers that it was compared with.
        intervals:
          type: array
          items:
            $ref: '#/components/schemas/PeerInterval'
      required:
      - intervals
      - metric
      - pack
      - score
      - status
      additionalProperties: true
    PackBand:
      type: object
      properties:
        labels:
          type: object
          description: The values that its series have for the labels in `group_by`.
          additionalProperties: {}
        size:
          type: integer
        lower:
          type: array
          description: An edge of the band, with one value for each of `times`.
          items:
            type:
            - number
            - 'null'
        upper:
          type: array
          description: An edge of the band, with one value for each of `times`.
          items:
            type:
            - number
            - 'null'
      required:
      - labels
      - lower
      - size
      - upper
      additionalProperties: true
    Band:
      type: object
      properties:
        times:
          type: array
          items:
            type: number
        lower:
          type: array
          description: An edge of the band, with one value for each of `times`.
          items:
            type:
            - number
            - 'null'
        upper:
          type: array
          description: An edge of the band, with one value for each of `times`.
          items:
            type:
            - number
            - 'null'
        packs:
          type: array
          description: The band of each pack. A pack is a group of series that behave alike.
          items:
            $ref: '#/components/schemas/PackBand'
      required:
      - lower
      - packs
      - times
      - upper
      additionalProperties: true
    PeerCheck:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/PeerVerdict'
        band:
          $ref: '#/components/schemas/Band'
        warnings:
          type: array
          description: Prometheus's warnings, such as that the result is partial.
          items:
            type: string
        infos:
          type: array
          description: Prometheus's remarks on the query.
          items:
            type: string
      required:
      - band
      - infos
      - results
      - warnings
      additionalProperties: true
    Sample:
      type: object
      properties:
        kind:
          type: string
          description: '`places`, `fields`, `projection`, `series` or `tracks`.'
        axes:
          type: array
          description: The titles of the x and y axes.
          items:
            type: string
        aspect:
          type:
          - number
          - 'null'
          description: How long to draw a unit of y, in units of x. Null if any ratio will do.
        ids:
          type: array
          items:
            type:
            - string
            - number
            - boolean
            description: A record's id.
        x:
          type: array
          description: One x for each id. For lines, the points of each line in turn.
          items:
            type: number
        y:
          type: array
          description: One y for each x.
          items:
            type: number
        lengths:
          type:
          - array
          - 'null'
          description: How many points each line has. Null if the records are dots.
          items:
            type: integer
      required:
      - aspect
      - axes
      - ids
      - kind
      - lengths
      - x
      - y
      additionalProperties: true
    DrawnCluster:
      type: object
      properties:
        name:
          type:
          - string
          - 'null'
          description: The cluster's name, or null if it has none. Given when the call names an alias.
        label:
          type: integer
        size:
          type: number
        colour:
          type: integer
          description: An index into `palette`. -1 means its last colour, which is grey.
      required:
      - colour
      - label
      - size
      additionalProperties: true
    Branch:
      type: object
      properties:
        node:
          type: integer
        size:
          type: integer
        parent:
          type:
          - integer
          - 'null'
        label:
          type:
          - integer
          - 'null'
          description: The label of the cluster that holds the branch's end, or null.
        colour:
          type: integer
          description: An index into `palette`. -1 means its last colour, which is grey.
        centre:
          type: number
          description: Its horizontal position, measured in records from the left.
        entry:
          type: number
          description: The level at which the branch enters that cluster.
        levels:
          type: array
          description: The levels at which its width is given, from its start to its end.
          items:
            type: number
        widths:
          type: array
          description: The records it holds at each level.
          items:
            type: number
      required:
      - centre
      - colour
      - entry
      - label
      - levels
      - node
      - parent
      - size
      - widths
      additionalProperties: true
    DrawnTree:
      type: object
      properties:
        min_cluster_size:
          type: integer
        axis:
          type: object
          description: '`measure` (`distance` or `mass`), `is_log`, `start`, `end`.'
          additionalProperties: {}
        level:
          type:
          - number
          - 'null'
          description: The level of the cut. Null if the cut is not at a single level.
        branches:
          type: array
          items:
            $ref: '#/components/schemas/Branch'
        hidden_leaves:
          type: integer
          description: How many small leaves are left out.
      required:
      - axis
      - branches
      - hidden_leaves
      - level
      - min_cluster_size
      additionalProperties: true
    View:
      type: object
      properties:
        cut:
          type: object
          description: The cut, with its defaults filled in. Send these as query parameters to get it again.
          additionalProperties: {}
        cuts:
          type: array
          description: The kinds of cut that this model offers.
          items:
            type: string
        summary:
          $ref: '#/components/schemas/Summary'
        total_size:
          type: number
          description: The size of all the clusters and the noise together. With `weight_field`, a size is a sum
            of weights.
        palette:
          type: array
          items:
            type: string
        clusters:
          type: array
          description: The largest clusters, and then the noise.
          items:
            $ref: '#/components/schemas/DrawnCluster'
        labels:
          type: array
          description: The label of each record in `/sample`.
          items:
            type:
            - integer
            - 'null'
        colours:
          type: array
          description: The colour of each record in `/sample`.
          items:
            type: integer
            description: An index into `palette`. -1 means its last colour, which is grey.
        tree:
          anyOf:
          - $ref: '#/components/schemas/DrawnTree'
          - type: 'null'
      required:
      - clusters
      - colours
      - cut
      - cuts
      - labels
      - palette
      - summary
      - total_size
      - tree
      additionalProperties: true
    LegendEntry:
      type: object
      properties:
        name:
          type:
          - string
          - 'null'
          description: The cluster's name, or null if it has none. Given when the call names an alias.
        label:
          type: integer
        size:
          type: number
        colour:
          type: integer
          description: An index into `palette`. -1 means its last colour, which is grey.
        words:
          type: array
          description: The words and categories that set the cluster apart.
          items:
            type: string
      required:
      - colour
      - label
      - size
      - words
      additionalProperties: true
    LegendEntryPage:
      type: object
      properties:
        model:
          type: string
          description: In a call through an alias, the id of the model that answered.
        items:
          type: array
          items:
            $ref: '#/components/schemas/LegendEntry'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
        total:
          type: integer
          description: The number of items on all pages.
      required:
      - items
      - next
      - total
      additionalProperties: true
    Member:
      type: object
      properties:
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
      required:
      - id
      additionalProperties: true
    MemberPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Member'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    Profile:
      type: object
      properties:
        name:
          type:
          - string
          - 'null'
          description: The cluster's name, or null if it has none. Given when the call names an alias.
        size:
          type: integer
        exemplars:
          type: array
          items:
            type:
            - string
            - number
            - boolean
            description: A record's id.
        description:
          type: array
          description: What sets these records apart from the others, the strongest trait first.
          items:
            type: object
            additionalProperties: {}
        sampled:
          type: array
          description: The indices of those of these records that are in the reply of `/sample`.
          items:
            type: integer
      required:
      - description
      - exemplars
      - sampled
      - size
      additionalProperties: true
    SuggestedDistance:
      type: object
      properties:
        distance:
          type: array
          description: Terms, as a fit takes them.
          items:
            type: object
            additionalProperties: {}
        ignored_fields:
          type: array
          items:
            type: string
      required:
      - distance
      - ignored_fields
      additionalProperties: true
    Node:
      type: object
      properties:
        id:
          type: integer
        parent:
          type:
          - integer
          - 'null'
        children:
          type: array
          items:
            type: integer
        size:
          type: integer
        start_level:
          type:
          - number
          - 'null'
        end_level:
          type:
          - number
          - 'null'
        start_mass:
          type:
          - number
          - 'null'
        end_mass:
          type:
          - number
          - 'null'
      required:
      - children
      - id
      - parent
      - size
      additionalProperties: true
    Tree:
      type: object
      properties:
        nodes:
          type: array
          items:
            $ref: '#/components/schemas/Node'
      required:
      - nodes
      additionalProperties: true
    Cluster:
      type: object
      properties:
        label:
          type: integer
        name:
          type:
          - string
          - 'null'
          description: The cluster's name, or null if it has none. Given when the call names an alias.
        size:
          type: number
          description: How many records it has or, with `weight_field`, their total weight.
        node:
          type:
          - integer
          - 'null'
          description: Its node in the tree.
        exemplars:
          type: array
          description: The ids of its most typical records.
          items:
            type:
            - string
            - number
            - boolean
            description: A record's id.
        centre:
          type:
          - object
          - 'null'
          additionalProperties: {}
      required:
      - exemplars
      - label
      - size
      additionalProperties: true
    Clusters:
      type: object
      properties:
        model:
          type: string
          description: In a call through an alias, the id of the model that answered.
        cut:
          type:
          - object
          - 'null'
          description: The cut, with its defaults filled in. Send these as query parameters to get it again.
          additionalProperties: {}
        noise:
          type: number
        clusters:
          type: array
          items:
            $ref: '#/components/schemas/Cluster'
        quality:
          type: object
          description: 'With `quality=true`: the scores of the clustering as a whole.'
          additionalProperties: {}
      required:
      - clusters
      - noise
      additionalProperties: true
    Label:
      type: object
      properties:
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        label:
          type:
          - integer
          - 'null'
          description: The cluster, numbered from 0 with the largest first. -1 is noise. Null if the record could
            not be compared with the others.
        name:
          type:
          - string
          - 'null'
          description: The cluster's name, or null if it has none. Given when the call names an alias.
        probability:
          type:
          - number
          - 'null'
        core_distance:
          type:
          - number
          - 'null'
        log_density:
          type:
          - number
          - 'null'
        type:
          type:
          - string
          - 'null'
          description: 'For a radius cut: `core`, `boundary` or `noise`.'
      required:
      - id
      - label
      additionalProperties: true
    LabelPage:
      type: object
      properties:
        model:
          type: string
          description: In a call through an alias, the id of the model that answered.
        items:
          type: array
          items:
            $ref: '#/components/schemas/Label'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    Prediction:
      type: object
      properties:
        label:
          type:
          - integer
          - 'null'
          description: The cluster, numbered from 0 with the largest first. -1 is noise. Null if the record could
            not be compared with the others.
        name:
          type:
          - string
          - 'null'
          description: The cluster's name, or null if it has none. Given when the call names an alias.
        probability:
          type:
          - number
          - 'null'
        outlier_score:
          type:
          - number
          - 'null'
        p_value:
          type:
          - number
          - 'null'
        reasons:
          type:
          - array
          - 'null'
          description: 'For an outlier: each unusual `field`, with its `value` and what was `expected`.'
          items:
            type: object
            additionalProperties: {}
        is_outlier:
          type:
          - boolean
          - 'null'
      additionalProperties: true
    PredictionResults:
      type: object
      properties:
        model:
          type: string
          description: In a call through an alias, the id of the model that answered.
        results:
          type: array
          items:
            $ref: '#/components/schemas/Prediction'
      required:
      - results
      additionalProperties: true
    Outlier:
      type: object
      properties:
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        score:
          type:
          - number
          - 'null'
        p_value:
          type:
          - number
          - 'null'
        glosh:
          type:
          - number
          - 'null'
        density_rank:
          type:
          - number
          - 'null'
        reasons:
          type:
          - array
          - 'null'
          description: 'For an outlier: each unusual `field`, with its `value` and what was `expected`.'
          items:
            type: object
            additionalProperties: {}
        is_outlier:
          type:
          - boolean
          - 'null'
      required:
      - id
      additionalProperties: true
    OutlierPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Outlier'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    Explanation:
      type: object
      properties:
        a:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        b:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        distance:
          type:
          - number
          - 'null'
        terms:
          type: array
          description: What each term adds to the distance.
          items:
            type: object
            additionalProperties: {}
      required:
      - a
      - b
      additionalProperties: true
    SweepStep:
      type: object
      properties:
        value:
          type: number
        clusters:
          type:
          - integer
          - 'null'
        noise:
          type:
          - integer
          - 'null'
        largest:
          type:
          - integer
          - 'null'
          description: The size of the largest cluster.
        error:
          type: string
          description: Why the tree has no cut at this value.
      required:
      - clusters
      - largest
      - noise
      - value
      additionalProperties: true
    SweepResults:
      type: object
      properties:
        over:
          type: string
        results:
          type: array
          items:
            $ref: '#/components/schemas/SweepStep'
      required:
      - over
      - results
      additionalProperties: true
    Membership:
      type: object
      properties:
        id:
          type:
          - string
          - number
          - boolean
          description: A record's id.
        label:
          type:
          - integer
          - 'null'
          description: The cluster, numbered from 0 with the largest first. -1 is noise. Null if the record could
            not be compared with the others.
        name:
          type:
          - string
          - 'null'
          description: The cluster's name, or null if it has none. Given when the call names an alias.
        names:
          type: array
          items:
            type:
            - string
            - 'null'
            description: The cluster's name, or null if it has none. Given when the call names an alias.
        labels:
          type: array
          description: The clusters that the record belongs to, the strongest first.
          items:
            type: integer
        memberships:
          type: array
          description: From 0 to 1, one for each of `labels`.
          items:
            type: number
      required:
      - id
      - label
      - labels
      - memberships
      additionalProperties: true
    MembershipPage:
      type: object
      properties:
        model:
          type: string
          description: In a call through an alias, the id of the model that answered.
        items:
          type: array
          items:
            $ref: '#/components/schemas/Membership'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
    Merge:
      type: object
      properties:
        a:
          type: integer
          description: One of the two things that are merged. With n records, a number below n is a record's row,
            and n + i is the result of merge i.
        b:
          type: integer
        height:
          type: number
        size:
          type: integer
      required:
      - a
      - b
      - height
      - size
      additionalProperties: true
    MergePage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Merge'
        next:
          type:
          - string
          - 'null'
          description: Send this as `cursor` to get the next page. Null on the last page.
      required:
      - items
      - next
      additionalProperties: true
  responses:
    Problem400:
      description: The request could not be read.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem401:
      description: The key is missing or not valid.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem403:
      description: This caller may not make this call. A read-only key may make only those marked `x-read-only`.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem404:
      description: There is no such thing, or it belongs to another team.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem409:
      description: The present state of the resource does not allow this.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem413:
      description: Past a limit on size, or more than the service has memory for.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem415:
      description: The content type is not supported.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem422:
      description: Invalid input.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem429:
      description: Too much is waiting or under way. Try again after `Retry-After` seconds.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem503:
      description: The database is out of reach or full. Try again after `Retry-After` seconds.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem412:
      description: The request's `If-None-Match` does not hold.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
  securitySchemes:
    key:
      type: http
      scheme: bearer
