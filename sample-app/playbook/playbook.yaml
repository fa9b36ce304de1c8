lessons:
  - tool: refund
    text: Give the amount in cents.
checks:
  - tool: refund
    needs: check_policy
    argument: orderId
    status: approved
prefetch:
  - tool: find_order
    arguments:
      orderId:
        from: user
        shape: '9{4}'
    status: learned
