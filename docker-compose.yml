# Put the variables below in a file named .env beside this one, then: docker compose up -d --build
name: unstick

services:
  bot:
    build: .
    restart: unless-stopped
    init: true
    # The kubeconfig's owner, as the file is usually readable by nobody else.
    user: ${UNSTICK_USER:-1000:1000}
    read_only: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    # The bot takes up to 20 s to finish the jobs in hand.
    stop_grace_period: 30s
    depends_on:
      redis: { condition: service_healthy }
    environment:
      SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:?set it in .env to the Bot User OAuth Token}
      SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:-}
      SLACK_SIGNING_SECRET: ${SLACK_SIGNING_SECRET:-}
      UNSTICK_CHANNEL: ${UNSTICK_CHANNEL:?set it in .env to the channel for cards}
      UNSTICK_APPROVERS: ${UNSTICK_APPROVERS:-}
      UNSTICK_CLUSTER: ${UNSTICK_CLUSTER:-}
      UNSTICK_LOG_LEVEL: ${UNSTICK_LOG_LEVEL:-}
      KUBECONFIG: /etc/unstick/kubeconfig
      REDIS_URL: redis://redis:6379
      REDIS_PASSWORD: &password ${REDIS_PASSWORD:?set it in .env to any long random text}
    volumes:
      # It must hold its credentials itself: the image has no credential plugins.
      - type: bind
        source: ${UNSTICK_KUBECONFIG:?set it in .env to the path of a kubeconfig for the bot}
        target: /etc/unstick/kubeconfig
        read_only: true
        bind: { create_host_path: false }
    ports: ['127.0.0.1:9464:9464']
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - fetch('http://127.0.0.1:9464/readyz').then(({ ok }) => process.exit(Number(!ok)))
      start_period: 30s

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    user: redis
    read_only: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    # Whoever can write to Redis can forge an approval, and the host's users can reach its address.
    command:
      - redis-server
      - --requirepass
      - *password
      - --appendonly
      - 'yes'
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: *password
    volumes: ['redis:/data']
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      retries: 30

volumes:
  redis:
