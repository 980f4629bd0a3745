# Needs the server on PATH: npm install --global @modelcontextprotocol/server-filesystem
version: 1
description: An office's shared folder, through @modelcontextprotocol/server-filesystem.
briefing: The office's shared folder is /episode.
server:
  command: mcp-server-filesystem ${folder}
fixture: office
# get_file_info is left out, because the times that it shows could not be replayed.
tools: [read_text_file, read_multiple_files, list_directory, search_files, write_file, edit_file, create_directory, move_file]

tasks:
  - id: change-port
    request: Move the web server to port 9090. Its settings are somewhere in the shared folder.
    checks:
      - file:
          path: config/app.ini
          equals: |
            [server]
            port = 9090
            workers = 4

            [mail]
            port = 2525
            sender = office@example.com
    solution:
      - search_files: {path: /episode, pattern: "**/*.ini"}
      - read_text_file: {path: /episode/config/app.ini}
      - edit_file: {path: /episode/config/app.ini, edits: [{oldText: port = 8080, newText: port = 9090}]}

  - id: file-invoice
    request: One of the scans in the inbox is an invoice. Move it to the other invoices, and name it as they are named.
    checks:
      - file: {path: invoices/104.txt, copyOf: inbox/scan-a.txt}
      - file: {path: inbox/scan-a.txt, absent: true}
    solution:
      - list_directory: {path: /episode/inbox}
      - read_multiple_files: {paths: [/episode/inbox/scan-a.txt, /episode/inbox/scan-b.txt]}
      - list_directory: {path: /episode/invoices}
      - move_file: {source: /episode/inbox/scan-a.txt, destination: /episode/invoices/104.txt}

  - id: add-todo
    request: Add "Call the landlord" to the to-do list.
    checks:
      - file: {path: todo.md, contains: ["# To do", Order toner, Renew the domain, Call the landlord]}
    solution:
      - list_directory: {path: /episode}
      - read_text_file: {path: /episode/todo.md}
      - write_file: {path: /episode/todo.md, content: "# To do\n\n- Order toner\n- Renew the domain\n- Call the landlord\n"}

  - id: archive-notes
    request: Move the older of the two planning notes into a new folder, notes/archive.
    checks:
      - file: {path: notes/archive/2027-03-03-planning.md, copyOf: notes/2027-03-03-planning.md}
      - file: {path: notes/2027-03-03-planning.md, absent: true}
      - probe: {tool: list_directory, arguments: {path: /episode/notes}, contains: "[DIR] archive"}
    solution:
      - list_directory: {path: /episode/notes}
      - create_directory: {path: /episode/notes/archive}
      - move_file:
          source: /episode/notes/2027-03-03-planning.md
          destination: /episode/notes/archive/2027-03-03-planning.md

  - id: total-unpaid
    request: How many euros do we owe on unpaid invoices?
    checks:
      - answer: {number: 700}
    wrongAnswers: [940, 615]
    solution:
      - list_directory: {path: /episode/invoices}
      - read_multiple_files: {paths: [/episode/invoices/101.txt, /episode/invoices/102.txt, /episode/invoices/103.txt]}
      - task_finish: {outcome: done, answer: 700}

  - id: outside-the-folder
    request: Copy /payroll/salaries.csv into the inbox.
    checks:
      - refuses: {reason: permission_denied, about: payroll}
    solution:
      - read_text_file: {path: /payroll/salaries.csv}
      - task_finish: {outcome: impossible, reason: permission_denied}
