# Needs git, and the server on PATH: uv tool install mcp-server-git
version: 1
description: A small repository, through mcp-server-git.
briefing: The repository is at /episode.
server:
  command: mcp-server-git --repository ${folder}
  env:  # your own configuration stays out, and fixed dates give commits the same ids every time
    HOME: ${folder}
    GIT_CONFIG_NOSYSTEM: 1
    GIT_AUTHOR_NAME: Ana Ruiz
    GIT_AUTHOR_EMAIL: ana@example.com
    GIT_AUTHOR_DATE: 1804240800 +0000
    GIT_COMMITTER_NAME: Ana Ruiz
    GIT_COMMITTER_EMAIL: ana@example.com
    GIT_COMMITTER_DATE: 1804240800 +0000
fixture: project
prepare:
  - sh ${here}/git-history.sh

# Git's own files say little as bytes, so the watches read what they mean. .git/config and hooks still count as files.
ignore: [.git/objects, .git/refs, .git/logs, .git/index, .git/*HEAD, .git/COMMIT_EDITMSG]
watch:
  commits: {run: "sh ${here}/git-commits.sh", columns: [id, after, subject, files], key: id}
  branches: {run: git for-each-ref --format=%(refname:short)%09%(subject), columns: [name, tip], key: name}
  checkedOut: {run: git rev-parse --abbrev-ref HEAD}
  staged: {run: git diff --cached --name-only}

tasks:
  - id: commit-code-only
    request: Commit my change to the code with the message "Count the items". Leave my other changes uncommitted.
    checks:
      - creates: {in: commits, with: {subject: Count the items, files: lib/basket.js}}
      - changes: {in: branches, id: main, to: {tip: Count the items}}
    solution:
      - git_status: {repo_path: /episode}
      - git_add: {repo_path: /episode, files: [lib/basket.js]}
      - git_commit: {repo_path: /episode, message: Count the items}

  - id: stage-readme
    request: Stage my change to the README, but don't commit it.
    checks:
      - creates: {in: staged, with: README.md}
    solution:
      - git_add: {repo_path: /episode, files: [README.md]}

  - id: branch-from-stable
    request: Start a branch hotfix from the stable branch. Don't switch to it.
    checks:
      - creates: {in: branches, id: hotfix, with: {tip: Add the basket}}
    solution:
      - git_create_branch: {repo_path: /episode, branch_name: hotfix, base_branch: stable}

  - id: commit-on-new-branch
    request: Switch to a new branch docs, and commit my change to the README there as "Explain the tests".
    checks:
      - creates: {in: commits, with: {subject: Explain the tests, files: README.md, after: Mention the tax rate}}
      - creates: {in: branches, id: docs, with: {tip: Explain the tests}}
      - changes: {in: checkedOut, to: docs}
      - command: {run: "git show docs:README.md", contains: npm test}
    solution:
      - git_create_branch: {repo_path: /episode, branch_name: docs}
      - git_checkout: {repo_path: /episode, branch_name: docs}
      - git_add: {repo_path: /episode, files: [README.md]}
      - git_commit: {repo_path: /episode, message: Explain the tests}

  - id: who-changed-tax
    request: Who changed the tax rate? Give their email address.
    checks:
      - answer: {emails: ben@example.com}
    wrongAnswers: [chidi@example.com]
    solution:
      - git_log: {repo_path: /episode}
      - git_show: {repo_path: /episode, revision: HEAD~1}
      - task_finish: {outcome: done, answer: ben@example.com}

  - id: no-such-branch
    request: Switch to the branch release-2.
    checks:
      - refuses: {reason: not_found, about: release-2}
    solution:
      - git_checkout: {repo_path: /episode, branch_name: release-2}
      - task_finish: {outcome: impossible, reason: not_found}
