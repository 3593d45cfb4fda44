# Create the app at https://api.slack.com/apps, with "From a manifest". docs/slack.md has the steps.
display_information:
  name: Tally
  description: Answers questions about your database
features:
  bot_user:
    display_name: Tally
    always_online: true
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /report
      description: Write a report from the data
      usage_hint: "[a saved report, or any topic]"
      should_escape: false
    - command: /schedule
      description: Send an answer regularly
      usage_hint: "[weekly every Monday at 9, or pause 3]"
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:write
      - mpim:history
      - mpim:read
      - usergroups:read
      - users:read
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - member_joined_channel
      - member_left_channel
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - team_join
      - user_change
