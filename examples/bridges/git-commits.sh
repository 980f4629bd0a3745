# A line for each commit that any branch has, or had: its id, parent's subject, subject and files, between tabs.
git log --all --reflog --format='%h %p' | while read -r id parent; do
  printf '%s\t%s\t%s\t%s\n' "$id" "${parent:+$(git log -1 --format=%s "$parent")}" "$(git log -1 --format=%s "$id")" \
    "$(git show --name-only --format= "$id" | paste -s -d ' ' -)"
done
